// Just enough of a WebSocket server to need no package: whole text frames under 64 KiB.
// A real server would use `ws`.
import { createHash } from "node:crypto";

const HANDSHAKE_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const [TEXT, CLOSE] = [1, 8];

function frame(opcode, payload) {
  const size = payload.length < 126 ? [payload.length] : [126, payload.length >> 8, payload.length];
  return Buffer.concat([Buffer.from([0x80 | opcode, ...size]), payload]);
}

/** Calls `onText(text, send)` for each message on an upgraded connection. */
export function acceptWebSocket(request, socket, onText) {
  const key = request.headers["sec-websocket-key"] + HANDSHAKE_GUID;
  socket.write(
    "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
      `Sec-WebSocket-Accept: ${createHash("sha1").update(key).digest("base64")}\r\n\r\n`,
  );
  const send = (text) => socket.write(frame(TEXT, Buffer.from(text)));
  let pending = Buffer.alloc(0);
  socket.on("error", () => socket.destroy());
  socket.on("data", (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 6) {
      const [opcode, short] = [pending[0] & 0x0f, pending[1] & 0x7f];
      if (opcode === CLOSE || short === 127) return socket.end(frame(CLOSE, Buffer.alloc(0)));
      const [start, length] = short === 126 ? [8, pending.readUInt16BE(2)] : [6, short];
      if (pending.length < start + length) return;
      const mask = pending.subarray(start - 4, start);
      const payload = pending.subarray(start, start + length).map((byte, i) => byte ^ mask[i % 4]);
      pending = pending.subarray(start + length);
      if (opcode === TEXT) onText(payload.toString(), send);
    }
  });
}
