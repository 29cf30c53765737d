// A bolt with no SDK: this is all of Storm's multilang protocol that a bolt needs.
const fs = require("node:fs");
const readline = require("node:readline");

// JavaScript would round 64-bit integers and turn 1.0 into 1, so numbers are kept as they were spelt.
const token = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const parse = (text) => JSON.parse(text.replace(token, (t) => (t[0] === '"' ? t : `{"\\u0000":"${t}"}`)));
const spell = (message) => JSON.stringify(message).replace(/\{"\\u0000":"([\d.eE+-]+)"\}/g, "$1");

const send = (message) => process.stdout.write(spell(message) + "\nend\n");

function handle(message) {
  if (message.pidDir) {
    fs.writeFileSync(`${message.pidDir}/${process.pid}`, "");
    send({ pid: process.pid });
  } else if (message.stream === "__heartbeat") {
    send({ command: "sync" });
  } else {
    const [value, trail] = message.tuple;
    send({ command: "emit", tuple: [value, `${trail} node`], anchors: [message.id], need_task_ids: false });
    send({ command: "ack", id: message.id });
  }
}

let text = "";
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  if (line !== "end") {
    text += line;
    return;
  }
  handle(parse(text));
  text = "";
});
