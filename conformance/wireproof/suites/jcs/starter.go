// An example of RFC 8785, to replace with a call of your own code.
package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf16"
)

// Matches each escape in turn. The group is half of a UTF-16 pair that has no other half.
var escapes = regexp.MustCompile(`\\(?:u(?i:d[89ab]..)\\u(?i:d[c-f]..)|u((?i:d[89a-f]..))|.)`)

var shortEscapes = map[rune]string{
	'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`,
}

func canonicalize(args []json.RawMessage) (any, error) {
	var text string
	if err := json.Unmarshal(args[0], &text); err != nil {
		return nil, err
	}
	for _, match := range escapes.FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			return nil, Refusal{Message: "lone surrogate"}
		}
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, Refusal{Message: err.Error()}
	}
	return canonical(value), nil
}

func canonical(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return quoted(value)
	case []any:
		for _, item := range value {
			parts = append(parts, canonical(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		for key := range value {
			parts = append(parts, key)
		}
		sort.Slice(parts, func(a, b int) bool { return sortKey(parts[a]) < sortKey(parts[b]) })
		for index, key := range parts {
			parts[index] = quoted(key) + ":" + canonical(value[key])
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	// Go writes a float64 as JavaScript does, but for -0.
	if value == 0.0 {
		return "0"
	}
	text, _ := json.Marshal(value)
	return string(text)
}

// Keys sort by UTF-16 code unit, and not by the UTF-8 bytes of a Go string.
func sortKey(key string) string {
	var bytes []byte
	for _, unit := range utf16.Encode([]rune(key)) {
		bytes = append(bytes, byte(unit>>8), byte(unit))
	}
	return string(bytes)
}

func quoted(text string) string {
	var out strings.Builder
	for _, char := range text {
		if short, found := shortEscapes[char]; found {
			out.WriteString(short)
		} else if char < ' ' {
			fmt.Fprintf(&out, `\u%04x`, char)
		} else {
			out.WriteRune(char)
		}
	}
	return `"` + out.String() + `"`
}
