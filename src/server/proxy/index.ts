import { engineOf } from "../../engine/guard.js";
import { SHORT_LIVED_NOTE } from "../../engine/guard-store.js";
import { type Message, type MessagesRequest, messagesFormat } from "../../formats/anthropic/index.js";
import { chatFormat } from "../../formats/chat/index.js";
import { type ModelResponse, type ResponsesRequest, responsesFormat } from "../../formats/responses/index.js";
import type { Routes } from "../context.js";
import { type ModelRoute, serveModelRoute } from "./exchange.js";
import { Gateway } from "./gateway.js";
import { ownerOf } from "./identity.js";
import { SealedNotes } from "./memory.js";
import { refuseOtherRoutes } from "./other-routes.js";
import { serveEmbeddings, serveModels, serveTokenCount } from "./pass-through-routes.js";
import { recallThinking } from "./signed-thinking.js";
import { recallResponses } from "./stored-responses.js";

const chat = { format: chatFormat };

const responses: ModelRoute<ResponsesRequest, ModelResponse> = {
  format: responsesFormat,
  recall(request, { context, secret }, { client }) {
    // An id leads to a conversation only for the client that had it.
    const scope = JSON.stringify([secret, ...ownerOf(client)]);
    return recallResponses(request, new SealedNotes(engineOf(context.guard).sealedResults, scope, SHORT_LIVED_NOTE));
  },
};

const messages: ModelRoute<MessagesRequest, Message> = {
  format: messagesFormat,
  recall: (request, { context, secret }) =>
    recallThinking(request, new SealedNotes(engineOf(context.guard).sealedResults, secret)),
};

export const gatewayRoutes: Routes = async (app, context) => {
  const gateway = await Gateway.open(context);
  app.addHook("onClose", () => gateway.pool.close());

  app.post("/v1/chat/completions", (request, reply) => serveModelRoute(gateway, chat, request, reply));
  app.post("/v1/responses", (request, reply) => serveModelRoute(gateway, responses, request, reply));
  app.post("/v1/messages", (request, reply) => serveModelRoute(gateway, messages, request, reply));
  app.post("/v1/responses/input_tokens", (request, reply) =>
    serveTokenCount(gateway, responses, "/responses/input_tokens", request, reply),
  );
  app.post("/v1/messages/count_tokens", (request, reply) =>
    serveTokenCount(gateway, messages, "/messages/count_tokens", request, reply),
  );
  app.post("/v1/embeddings", (request, reply) => serveEmbeddings(gateway, request, reply));
  for (const path of ["/v1/models", "/v1/models/*"])
    app.get(path, (request, reply) => serveModels(gateway, request, reply));
  refuseOtherRoutes(app);
};
