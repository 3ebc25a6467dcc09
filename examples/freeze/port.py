"""A Python port of reference.ts."""

import re
import uuid
from datetime import UTC, datetime, timedelta

PERCENT_OFF = {"TEN": 10, "HALF": 50}
FREE_SHIPPING_CENTS = 5000


class InvalidOrder(ValueError):
    def __init__(self, code):
        super().__init__(f"{code} is not valid")
        self.code = code


def _check(holds, code):
    if not holds:
        raise InvalidOrder(code)


def _is_whole(value, least, most):
    return type(value) in (int, float) and value % 1 == 0 and least <= value <= most


def _check_item(item):
    _check(isinstance(item, dict), "item")
    sku = item.get("sku")
    _check(isinstance(sku, str) and re.fullmatch("[A-Z]{2,8}", sku), "sku")
    _check(_is_whole(item.get("quantity"), 1, 99), "quantity")
    _check(_is_whole(item.get("unitCents"), 0, 100_000), "unitCents")


def _written(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "Z"


def create_order(request):
    _check(isinstance(request, dict), "request")
    customer, items, coupon = request.get("customer"), request.get("items"), request.get("coupon")
    express, tags = request.get("express", False), request.get("tags", [])
    hold_seconds = request.get("holdSeconds", 900)
    _check(isinstance(customer, str) and 1 <= len(customer) <= 40, "customer")
    _check(isinstance(items, list) and 1 <= len(items) <= 20, "items")
    for item in items:
        _check_item(item)
    _check("coupon" not in request or coupon in list(PERCENT_OFF), "coupon")
    _check(isinstance(express, bool), "express")
    _check(_is_whole(hold_seconds, 0, 86_400), "holdSeconds")
    _check(isinstance(tags, list) and all(isinstance(tag, str) for tag in tags), "tags")

    subtotal = sum(item["quantity"] * item["unitCents"] for item in items)
    discount = (subtotal * PERCENT_OFF.get(coupon, 0) + 50) // 100
    shipping = (0 if subtotal >= FREE_SHIPPING_CENTS else 495) + (1000 if express else 0)
    total = subtotal - discount + shipping
    order_id = uuid.uuid4()
    now = datetime.now(UTC)
    return {
        "id": str(order_id),
        "url": f"/orders/{order_id}",
        "customer": customer,
        "tags": list(dict.fromkeys(tags)),
        "cents": {"subtotal": subtotal, "discount": discount, "shipping": shipping, "total": total},
        "createdAt": _written(now),
        "heldUntil": _written(now + timedelta(seconds=hold_seconds)),
    }


def _read_line(line):
    found = re.fullmatch("([0-9]{1,3}) ([^\n]+)", line)
    _check(found, "line")
    return {"quantity": int(found[1]), "name": found[2]}


def read_list(text):
    _check(isinstance(text, str), "text")
    return [_read_line(line) for line in re.split("\r?\n", text) if line]


def read_list_in_chunks(chunks):
    items, unfinished = [], ""
    for chunk in chunks:
        *lines, unfinished = re.split("\r?\n", unfinished + chunk)
        items += [_read_line(line) for line in lines if line]
    return items + read_list(unfinished)
