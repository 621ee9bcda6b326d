#!/usr/bin/env node
// Verifies shares for MoneroOcean's nodejs-pool, which names this machine in its verify_shares_host.
// Usage: node pool_verifier.js [PORT [ADDRESS [OTHER_HOST:PORT]]]
// The pool sends every coin's shares here. Those that cnocl cannot hash go on to the verifier at OTHER_HOST:PORT.
// CNOCL_COMMAND names the command, if it is not cnocl on the PATH.
// Whoever can reach the port can use the machine, so it listens on 127.0.0.1 unless it is told otherwise.
"use strict";

const { spawn } = require("node:child_process");
const net = require("node:net");
const readline = require("node:readline");

const [port = 2222, address = "127.0.0.1", other] = process.argv.slice(2);
const [, otherHost, otherPort] = /^\[?(.+?)\]?:(\d+)$/.exec(other ?? "") ?? [];
const longestRequest = 65536;
const longestShare = 2048;
const waiting = new Map(); // The pool's connections and their requests, by the id of their share.
let lastId = 0;

if (other && !(otherPort > 0 && otherPort < 65536)) {
  console.error(`"${other}" is no address of a verifier; write it as HOST:PORT`);
  process.exit(2);
}
if (!other) {
  console.error("cnocl verifies only CryptoNight. In a pool of many coins, name a verifier for the others:");
  console.error(`  node pool_verifier.js ${port} ${address} OTHER_HOST:PORT`);
}

const cnocl = spawn(process.env.CNOCL_COMMAND || "cnocl", ["verify"], { stdio: ["pipe", "pipe", "inherit"] });
cnocl.on("exit", (status) => process.exit(status || 1));

readline.createInterface({ input: cnocl.stdout }).on("line", (line) => {
  const { id, hash, error } = JSON.parse(line);
  if (!waiting.has(id)) return;
  const { socket, request } = waiting.get(id);
  waiting.delete(id);
  if (error) passOn(socket, request, error);
  else socket.end(JSON.stringify({ result: hash }));
});

function passOn(socket, request, error) {
  if (!other) return socket.end(JSON.stringify({ error }));
  const onward = net.connect(Number(otherPort), otherHost, () => onward.write(request));
  onward.on("error", (fault) => socket.end(JSON.stringify({ error: `${other}: ${fault.message}` })));
  socket.on("close", () => onward.destroy());
  onward.pipe(socket);
}

function verify(socket, request) {
  try {
    const { algo, blob, height } = JSON.parse(request);
    const line = JSON.stringify({ id: ++lastId, algo, blob, height });
    // cnocl cannot tell the id of a line that is too long, too deeply nested or no proper Unicode.
    const isPlain = (value) => !(value instanceof Object) && /^[ -~]*$/.test(value);
    if (line.length > longestShare || ![algo, blob, height].every(isPlain)) {
      return passOn(socket, request, "the request is no CryptoNight share");
    }
    waiting.set(lastId, { socket, request });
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
