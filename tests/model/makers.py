"""Each API through its maker's own client library, behind one small interface.

Each class keeps the history in the maker's own types, as an agent would. `ask` gives what the
client made of the reply. No client takes a proxy or an address from the environment. There is no
TLS here, so `verify=False` only saves each one from loading the certificates.
"""

import base64
import json
from dataclasses import dataclass, field

import anthropic
import openai
from google import genai
from google.genai import types

SYSTEM = "You are a careful assistant."
READ_SCHEMA = {
    "type": "object",
    "properties": {"file_path": {"type": "string"}},
    "required": ["file_path"],
}


@dataclass
class Heard:
    text: str = ""
    thought: str = ""
    finish: str = ""
    # The id, name and arguments of the tool call.
    call: tuple | None = None
    chunks: list = field(default_factory=list)


def data_url(png):
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


class OpenAiChat:
    name = "openai-chat"
    finishes = ("stop", "tool_calls", "length", "content_filter")
    error = openai.OpenAIError

    def __init__(self, url):
        http = openai.DefaultHttpxClient(trust_env=False, verify=False)
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key="made-up", http_client=http)
        self.history = [{"role": "system", "content": SYSTEM}]

    def add_prompt(self, text, png=None):
        content = [{"type": "text", "text": text}]
        if png:
            content.append({"type": "image_url", "image_url": {"url": data_url(png)}})
        self.history.append({"role": "user", "content": content})

    def add_result(self, call, text):
        self.history.append({"role": "tool", "tool_call_id": call[0], "content": text})

    def ask(self, streamed):
        tool = {"type": "function", "function": {"name": "read_file", "parameters": READ_SCHEMA}}
        arguments = {"model": "mock", "messages": self.history, "tools": [tool]}
        heard = Heard()
        if streamed:
            with self.client.chat.completions.stream(**arguments) as stream:
                heard.chunks = [e.delta for e in stream if e.type == "content.delta" and e.delta]
                choice = stream.current_completion_snapshot.choices[0]
        else:
            choice = self.client.chat.completions.create(**arguments).choices[0]
        self.history.append(choice.message.model_dump(exclude_none=True))
        heard.text = choice.message.content or ""
        heard.thought = getattr(choice.message, "reasoning_content", "")
        heard.finish = choice.finish_reason
        for call in choice.message.tool_calls or []:
            heard.call = (call.id, call.function.name, json.loads(call.function.arguments))
        return heard

    def open_stream(self):
        return self.client.chat.completions.create(model="mock", messages=self.history, stream=True)

    def ask_for(self, shape):
        reply = self.client.chat.completions.parse(
            model="mock", messages=self.history, response_format=shape
        )
        return reply.choices[0].message.parsed

    def model_names(self):
        return [each.id for each in self.client.models.list()]


class OpenAiResponses(OpenAiChat):
    name = "openai-responses"
    finishes = ("completed", "completed", "max_output_tokens", "content_filter")

    def add_prompt(self, text, png=None):
        content = [{"type": "input_text", "text": text}]
        if png:
            content.append({"type": "input_image", "image_url": data_url(png)})
        self.history.append({"role": "user", "content": content})

    def add_result(self, call, text):
        self.history.append({"type": "function_call_output", "call_id": call[0], "output": text})

    def ask(self, streamed):
        tool = {"type": "function", "name": "read_file", "parameters": READ_SCHEMA}
        arguments = {"model": "mock", "input": self.history, "tools": [tool]}
        heard = Heard()
        if streamed:
            with self.client.responses.stream(**arguments) as stream:
                events = list(stream)
            heard.chunks = [e.delta for e in events if e.type == "response.output_text.delta"]
            response = events[-1].response
        else:
            response = self.client.responses.create(**arguments)
        if response.error:
            raise openai.OpenAIError(response.error.message)
        self.history += [item.model_dump(exclude_none=True) for item in response.output]
        heard.text = response.output_text
        heard.finish = getattr(response.incomplete_details, "reason", response.status)
        for item in response.output:
            if item.type == "reasoning":
                heard.thought += item.summary[0].text
            if item.type == "function_call":
                heard.call = (item.call_id, item.name, json.loads(item.arguments))
        return heard

    def open_stream(self):
        return self.client.responses.create(model="mock", input=self.history, stream=True)

    def ask_for(self, shape):
        reply = self.client.responses.parse(model="mock", input=self.history, text_format=shape)
        return reply.output_parsed

    def count_tokens(self):
        return self.client.responses.input_tokens.count(model="m", input=self.history).input_tokens


class Anthropic:
    name = "anthropic"
    finishes = ("end_turn", "tool_use", "max_tokens", "refusal")
    error = anthropic.APIError

    def __init__(self, url):
        http = anthropic.DefaultHttpxClient(trust_env=False, verify=False)
        self.client = anthropic.Anthropic(base_url=url, api_key="made-up", http_client=http)
        self.history = []
        self.common = {"model": "mock", "system": SYSTEM, "messages": self.history}

    def add_prompt(self, text, png=None):
        content = [{"type": "text", "text": text}]
        if png:
            data = base64.b64encode(png).decode()
            source = {"type": "base64", "media_type": "image/png", "data": data}
            content.append({"type": "image", "source": source})
        self.history.append({"role": "user", "content": content})

    def add_result(self, call, text):
        result = {"type": "tool_result", "tool_use_id": call[0], "content": text}
        self.history.append({"role": "user", "content": [result]})

    def ask(self, streamed):
        tools = [{"name": "read_file", "input_schema": READ_SCHEMA}]
        heard = Heard()
        if streamed:
            with self.client.messages.stream(**self.common, max_tokens=99, tools=tools) as stream:
                heard.chunks = list(stream.text_stream)
                message = stream.get_final_message()
        else:
            message = self.client.messages.create(**self.common, max_tokens=99, tools=tools)
        self.history.append({"role": "assistant", "content": message.content})
        heard.finish = message.stop_reason
        for block in message.content:
            if block.type == "text":
                heard.text += block.text
            elif block.type == "thinking":
                heard.thought += block.thinking
            else:
                heard.call = (block.id, block.name, block.input)
        return heard

    def open_stream(self):
        return self.client.messages.create(**self.common, max_tokens=99, stream=True)

    def ask_for(self, shape):
        reply = self.client.messages.parse(**self.common, max_tokens=99, output_format=shape)
        return reply.parsed_output

    def count_tokens(self):
        return self.client.messages.count_tokens(**self.common).input_tokens

    def model_names(self):
        return [each.id for each in self.client.models.list()]


class Gemini:
    name = "gemini"
    finishes = ("STOP", "STOP", "MAX_TOKENS", "SAFETY")
    error = genai.errors.APIError

    def __init__(self, url):
        http = {"trust_env": False, "verify": False}
        options = types.HttpOptions(base_url=url, client_args=http, async_client_args=http)
        self.client = genai.Client(vertexai=False, api_key="made-up", http_options=options)
        self.history = []
        self.common = {"model": "mock", "contents": self.history}

    def add_prompt(self, text, png=None):
        parts = [types.Part(text=text)]
        if png:
            parts.append(types.Part.from_bytes(data=png, mime_type="image/png"))
        self.history.append(types.Content(role="user", parts=parts))

    def add_result(self, call, text):
        result = types.FunctionResponse(id=call[0], name=call[1], response={"output": text})
        self.history.append(
            types.Content(role="user", parts=[types.Part(function_response=result)])
        )

    def ask(self, streamed):
        function = types.FunctionDeclaration(name="read_file", parameters=READ_SCHEMA)
        config = {"system_instruction": SYSTEM, "tools": [{"function_declarations": [function]}]}
        if streamed:
            replies = list(self.client.models.generate_content_stream(**self.common, config=config))
        else:
            replies = [self.client.models.generate_content(**self.common, config=config)]
        parts = [part for reply in replies for part in reply.candidates[0].content.parts]
        self.history.append(types.Content(role="model", parts=parts))
        heard = Heard(finish=replies[-1].candidates[0].finish_reason)
        heard.chunks = [part.text for part in parts if part.text and not part.thought]
        heard.text = "".join(heard.chunks)
        heard.thought = "".join(part.text for part in parts if part.thought)
        for part in parts:
            if call := part.function_call:
                heard.call = (call.id, call.name, call.args)
        return heard

    def open_stream(self):
        return self.client.models.generate_content_stream(**self.common)

    def ask_for(self, shape):
        config = {"response_mime_type": "application/json", "response_schema": shape}
        return self.client.models.generate_content(**self.common, config=config).parsed

    def count_tokens(self):
        return self.client.models.count_tokens(**self.common).total_tokens

    def model_names(self):
        return [each.name.removeprefix("models/") for each in self.client.models.list()]


CHATS = [OpenAiChat, OpenAiResponses, Anthropic, Gemini]
