#!/usr/bin/env node
// Verifies shares for MoneroOcean's nodejs-pool, which names this machine in its verify_shares_host.
// Usage: node pool_verifier.js [PORT [ADDRESS]]. CNOCL_COMMAND names the command, if it is not cnocl on the PATH.
// Whoever can reach the port can use the cards, so it listens on 127.0.0.1 unless it is told otherwise.
"use strict";

const { spawn } = require("node:child_process");
const net = require("node:net");
const readline = require("node:readline");

const [port = 2222, address = "127.0.0.1"] = process.argv.slice(2);
const longestRequest = 2048;
const waiting = new Map(); // The pool's connections, by the id of their share.
let lastId = 0;

const cnocl = spawn(process.env.CNOCL_COMMAND || "cnocl", ["verify"], { stdio: ["pipe", "pipe", "inherit"] });
cnocl.on("exit", (status) => process.exit(status || 1));

readline.createInterface({ input: cnocl.stdout }).on("line", (line) => {
  const { id, hash, error } = JSON.parse(line);
  waiting.get(id)?.end(JSON.stringify(error ? { error } : { result: hash }));
  waiting.delete(id);
});

function verify(socket, request) {
  try {
    const { algo, blob, height } = JSON.parse(request);
    const line = JSON.stringify({ id: ++lastId, algo, blob, height });
    // cnocl cannot tell the id of a line that is too long, too deeply nested or no proper Unicode.
    const isPlain = (value) => !(value instanceof Object) && /^[ -~]*$/.test(value);
    if (line.length > longestRequest || ![algo, blob, height].every(isPlain)) {
      throw new Error("the request is no share");
    }
    waiting.set(lastId, socket);
    cnocl.stdin.write(line + "\n");
  } catch (error) {
    socket.end(JSON.stringify({ error: error.message }));
  }
}

// The pool makes a connection for each share, writes one line, and reads until the connection ends.
const server = net.createServer({ allowHalfOpen: true }, (socket) => {
  let request = "";
  socket.setTimeout(60_000, () => socket.destroy());
  socket.on("error", () => socket.destroy());
  socket.on("data", function read(data) {
    request += data;
    if (!request.includes("\n") && request.length <= longestRequest) return;
    socket.off("data", read);
    verify(socket, request);
  });
});
server.listen(Number(port), address, () => console.log(`listening on ${address}:${server.address().port}`));
