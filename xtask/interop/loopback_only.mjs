// Loaded with `node --import`. A server that names no host then listens on loopback alone.

import { Server } from "node:net";

const listen = Server.prototype.listen;

// Only `listen(port)` knows its address at once, and the conformance suite relies on that.
Server.prototype.listen = function (port, ...rest) {
  if (typeof port !== "number" || typeof rest[0] === "string") {
    return listen.call(this, port, ...rest);
  }
  if (rest.length > 0) {
    this.once("listening", rest.at(-1));
  }
  this._listen2("127.0.0.1", port, 4, 511);
  return this;
};
