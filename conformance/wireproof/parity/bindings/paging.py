"""Reads a paged list to its end, and gives it as one answer."""

from collections.abc import Callable
from dataclasses import replace

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.parity.data.pointers import ABSENT, find, placed, without
from wireproof.parity.data.recording import CallAnswer, CallBroken
from wireproof.parity.data.routes import Paging, PagingStyle

MOST_PAGES = 1000


def _next_position(paging: Paging, page: Json, pages: int, items: int) -> Json:
    """The cursor, link, offset or number of the page that follows; None after the last."""
    if paging.next is not None:
        position = find(page, paging.next)
        if position is ABSENT or position in (None, "", False):
            return None
        if paging.style in (PagingStyle.CURSOR, PagingStyle.LINK):
            return position
    if not find(page, paging.items):
        return None
    return items if paging.style is PagingStyle.OFFSET else paging.first + pages


def all_pages(paging: Paging, first: CallAnswer, fetch: Callable[[Json], CallAnswer]) -> CallAnswer:
    """The first page with the items of all, and with no pointer to a next one.

    `fetch` gets the page at a position. An error on a later page is the answer of the whole call.
    """
    if first.failed or not isinstance(items := find(first.value, paging.items), list):
        return first
    page, items = first, list(items)
    seen = {dump_json(first.value)}
    while (position := _next_position(paging, page.value, len(seen), len(items))) is not None:
        if len(seen) == MOST_PAGES:
            raise CallBroken(f"a list has more pages than the limit of {MOST_PAGES:,}")
        page = fetch(position)
        if page.failed:
            is_past_the_end = paging.next is None and find(page.value, ("httpStatus",)) == 404
            if is_past_the_end:
                break
            return page
        if not isinstance(more := find(page.value, paging.items), list):
            raise CallBroken("a later page of a list has no items where the first has them")
        if (text := dump_json(page.value)) in seen:
            raise CallBroken("a list gives the same page again", "check 'pages' in its entry")
        seen.add(text)
        items += more
    whole = without(first.value, paging.next) if paging.next else first.value
    return replace(first, value=placed(whole, paging.items, items))
