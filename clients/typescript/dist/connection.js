// The sidecar's process, and JSON-RPC over its pipes.
import { spawn } from "node:child_process";
import { bundledBinary } from "./binary.js";
import { TransomError } from "./types.js";
const LONGEST_LINE = 64 << 20;
const EXIT_MS = 10_000;
export class Connection {
    #child;
    #onEvent;
    #pending = new Map();
    #exited;
    #lastId = 0;
    #unfinishedLine = "";
    /** Why no more calls can be made. */
    #gone;
    constructor({ command = bundledBinary() ?? "transom", version, env, onEvent }) {
        const [program, ...words] = typeof command === "string" ? [command] : command;
        const options = version === undefined ? [] : [`--agent-version=${version}`];
        this.#onEvent = onEvent;
        this.#child = spawn(program, [...words, "sidecar", "--json", ...options], {
            stdio: ["pipe", "pipe", "inherit"],
            env: { ...process.env, ...env },
            windowsHide: true,
        });
        this.#child.on("error", (error) => {
            this.#gone ??= `cannot start \`${program}\`: ${error.message}; install transom, or set \`command\``;
        });
        // A broken pipe means that it has exited, which is told below.
        this.#child.stdin?.on("error", () => { });
        this.#child.stdout?.setEncoding("utf8").on("data", (chunk) => this.#read(chunk));
        this.#exited = new Promise((resolve) => {
            this.#child.on("close", (code, signal) => {
                this.#failAll(signal ? `was killed by ${signal}` : `exited with code ${code}; see its stderr`);
                resolve();
            });
        });
        this.#holdNodeWhileWaiting();
    }
    /** `params` is JSON. */
    async call(method, params) {
        if (this.#gone)
            throw new TransomError("sidecar", this.#gone);
        const id = ++this.#lastId;
        const line = `{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}`;
        if (Buffer.byteLength(line) > LONGEST_LINE) {
            throw new TransomError("limit", `a call is at most ${LONGEST_LINE >> 20} MiB`);
        }
        const answer = new Promise((resolve, reject) => this.#pending.set(id, { resolve, reject }));
        this.#holdNodeWhileWaiting();
        this.#child.stdin?.write(`${line}\n`);
        try {
            return (await answer);
        }
        catch (error) {
            // So that its stack names the caller, and not the pipe.
            Error.captureStackTrace(error);
            throw error;
        }
    }
    /** Has the sidecar finish the calls that it was sent, and exit. */
    async close(failed) {
        if (!this.#gone)
            this.#child.stdin?.end(failed ? "" : '{"jsonrpc":"2.0","method":"shutdown"}\n');
        this.#gone ??= "the sidecar has been closed";
        // The timer also keeps Node running until the exit.
        const deadline = setTimeout(() => this.#child.kill("SIGKILL"), EXIT_MS);
        await this.#exited;
        clearTimeout(deadline);
    }
    #holdNodeWhileWaiting() {
        const pipes = [this.#child.stdin, this.#child.stdout];
        for (const handle of [this.#child, ...pipes]) {
            if (this.#pending.size > 0)
                handle?.ref();
            else
                handle?.unref();
        }
    }
    #read(chunk) {
        const lines = chunk.split("\n");
        lines[0] = this.#unfinishedLine + lines[0];
        this.#unfinishedLine = lines.pop() ?? "";
        try {
            lines.forEach((line) => this.#take(JSON.parse(line)));
        }
        catch (error) {
            this.#gone ??= `the sidecar wrote something that is not its protocol: ${error}`;
            this.#child.kill("SIGKILL");
        }
    }
    #take({ id, method, params, result, error }) {
        if (method !== undefined) {
            if (method === "event")
                void this.#announce(params);
            return;
        }
        const pending = this.#pending.get(id);
        if (!pending)
            throw new Error("an answer to no call");
        if (error)
            pending.reject(new TransomError(error.data.kind, error.message));
        else
            pending.resolve(result);
        this.#pending.delete(id);
        this.#holdNodeWhileWaiting();
    }
    async #announce(event) {
        try {
            await this.#onEvent?.(event);
        }
        catch (error) {
            process.emitWarning(`\`onEvent\` threw: ${error instanceof Error ? error.stack : String(error)}`);
        }
    }
    #failAll(how) {
        this.#gone ??= `the sidecar ${how}`;
        for (const { reject } of this.#pending.values())
            reject(new TransomError("sidecar", this.#gone));
        this.#pending.clear();
    }
}
