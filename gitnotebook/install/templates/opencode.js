const WATCHED = ["bash", "edit", "write", "multiedit", "apply_patch"];

export const Quaderno = async ({ directory, client }) => {
  const briefings = new Map();
  const interrupted = new Set();

  function brief(session, source) {
    briefings.set(session, send(directory, session, "SessionStart", { source }));
  }

  async function briefing(session) {
    if (!briefings.has(session)) brief(session, "startup");
    return (await briefings.get(session)).additionalContext;
  }

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const text = sessionID && (await briefing(sessionID));
      // Some local models allow only one system message.
      if (text) system.push([system.pop(), text].filter(Boolean).join("\n\n"));
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await send(directory, sessionID, "PreCompact");
      brief(sessionID, "compact");
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((p) => p.type === "text" && !p.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      interrupted.delete(sessionID);
      await briefing(sessionID);
      const answer = await send(directory, sessionID, "UserPromptSubmit", {
        prompt,
      });
      const text = answer.additionalContext;
      if (!text || !typed.length) return;
      const id = `${parts.at(-1).id}q${parts.length}`;
      parts.push({ ...typed[0], id, text, synthetic: true });
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.QUADERNO_SESSION = sessionID;
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (tool !== "bash") return;
      const call = { tool_name: tool, tool_input: args };
      const answer = await send(directory, sessionID, "PreToolUse", call);
      if (answer.permissionDecision === "deny") {
        throw new Error(answer.permissionDecisionReason);
      }
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!WATCHED.includes(tool)) return;
      const call = [tool, args, result.output, result.metadata?.exit];
      const answer = await afterTool(directory, sessionID, ...call);
      const text = answer.additionalContext;
      if (text) result.output += `\n\n${text}`;
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.error") interrupted.add(id);
      if (event.type !== "session.idle" || interrupted.has(id)) return;
      const text = (await send(directory, id, "Stop")).reason;
      if (!text) return;
      const body = { parts: [{ type: "text", text }] };
      await client.session.prompt({ path: { id }, body }).catch(() => {});
    },
    dispose: async () => {
      for (const id of briefings.keys()) await send(directory, id, "SessionEnd");
    },
  };
};
