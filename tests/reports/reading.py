"""Reads the HTML page as a person would."""

from playwright.sync_api import expect

expect.set_options(timeout=120_000)

# What a phone would cut off or squeeze: a box past the screen's edge or its scrolling parent's,
# and a long text in a column of a few letters.
UNREADABLE = """[...document.querySelectorAll("nav *, main *")].filter((node) => {
    if (!node.checkVisibility() || node.closest("svg, select, .speaker")) return false;
    const box = node.getBoundingClientRect();
    const scrolls = getComputedStyle(node).overflowX === "auto";
    return box.left < 0 || box.right > document.documentElement.clientWidth + 1
        || (scrolls && node.scrollWidth > node.clientWidth + 1)
        || (node.matches("tbody th, .why") && node.textContent.trim().length > 30
            && box.width < 200)
        || (node.matches(".cell .pill") && box.width < 16);
}).map((node) => node.outerHTML.slice(0, 100))"""


def lists(page, *checks):
    expect(page.locator(".result > summary code")).to_have_text(list(checks))


def focused(page):
    return page.locator("summary:focus code").inner_text()


def brightness(page):
    colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return sum(map(int, colour[4:-1].split(","))) / 3


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]
