// The reference: prices an order, and reads a list of items. port.py must answer as this does.

import { randomUUID } from "node:crypto";

interface Item {
  sku: string;
  quantity: number;
  unitCents: number;
}

interface Request {
  customer: string;
  items: Item[];
  coupon?: "TEN" | "HALF";
  express?: boolean;
  holdSeconds?: number;
  tags?: string[];
}

const PERCENT_OFF = new Map([["TEN", 10], ["HALF", 50]]);
const FREE_SHIPPING_CENTS = 5000;

class InvalidOrder extends Error {
  code: string;

  constructor(code: string) {
    super(`${code} is not valid`);
    this.code = code;
  }
}

function check(holds: boolean, code: string): void {
  if (!holds) throw new InvalidOrder(code);
}

const isObject = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);
const isWhole = (value: number, least: number, most: number) =>
  Number.isInteger(value) && value >= least && value <= most;

function checkItem(item: Item): void {
  check(isObject(item), "item");
  check(typeof item.sku === "string" && /^[A-Z]{2,8}$/.test(item.sku), "sku");
  check(isWhole(item.quantity, 1, 99), "quantity");
  check(isWhole(item.unitCents, 0, 100_000), "unitCents");
}

export function createOrder(request: Request) {
  check(isObject(request), "request");
  const { customer, items, coupon, express = false, holdSeconds = 900, tags = [] } = request;
  check(typeof customer === "string" && isWhole([...customer].length, 1, 40), "customer");
  check(Array.isArray(items) && isWhole(items.length, 1, 20), "items");
  items.forEach(checkItem);
  check(coupon === undefined || PERCENT_OFF.has(coupon), "coupon");
  check(typeof express === "boolean", "express");
  check(isWhole(holdSeconds, 0, 86_400), "holdSeconds");
  check(Array.isArray(tags) && tags.every((tag) => typeof tag === "string"), "tags");

  const subtotal = items.reduce((sum, item) => sum + item.quantity * item.unitCents, 0);
  const discount = Math.round((subtotal * (PERCENT_OFF.get(coupon ?? "") ?? 0)) / 100);
  const shipping = (subtotal >= FREE_SHIPPING_CENTS ? 0 : 495) + (express ? 1000 : 0);
  const id = randomUUID();
  const now = Date.now();
  return {
    id,
    url: `/orders/${id}`,
    customer,
    tags: [...new Set(tags)],
    cents: { subtotal, discount, shipping, total: subtotal - discount + shipping },
    createdAt: new Date(now).toISOString(),
    heldUntil: new Date(now + holdSeconds * 1000).toISOString(),
  };
}

// Each line is a quantity, a space and a name. A line ends in LF or CRLF.
export function readList(text: string) {
  check(typeof text === "string", "text");
  const lines = text.split(/\r?\n/).filter((line) => line !== "");
  return lines.map((line) => {
    const found = /^([0-9]{1,3}) ([^\n]+)$/.exec(line);
    check(found !== null, "line");
    return { quantity: Number(found![1]), name: found![2] };
  });
}

export const readListInChunks = (chunks: string[]) => readList(chunks.join(""));
