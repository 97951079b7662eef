import { type FastifyInstance, fastify } from "fastify";
import { serializerCompiler, validatorCompiler } from "fastify-type-provider-zod";
import { ownOriginOnly } from "./access.js";
import { adminApi } from "./api/index.js";
import { appealRoutes } from "./api/reviews.js";
import { deploymentAsModel, withoutAzurePrefix } from "./azure.js";
import { refuseIfBusy } from "./busy.js";
import { checkRoutes } from "./check.js";
import { consoleRoutes, notFound } from "./console.js";
import type { Routes, ServerContext } from "./context.js";
import { errorReplier, replyOnSocket } from "./errors.js";
import { MAX_REQUEST_BYTES, parseJsonBody } from "./json-body.js";
import { healthRoutes } from "./monitoring.js";
import { gatewayRoutes } from "./proxy/index.js";
import { dropStalledReaders, type RequestTracker } from "./request-tracker.js";

/** The health routes and the console need no key, and the admin API adds an access hook of its own. */
const OPERATOR_ROUTES: readonly Routes[] = [healthRoutes, consoleRoutes, adminApi];

/** These routes need a client key once one exists. They find the caller in `request.client`. */
const CLIENT_ROUTES: readonly Routes[] = [checkRoutes, appealRoutes, gatewayRoutes];

interface AppOptions {
  requests: RequestTracker;
  allowedHosts: readonly string[];
  clientTimeoutMs: number;
}

/** Builds the Fastify app with all its routes. */
export function buildApp(context: ServerContext, options: AppOptions): FastifyInstance {
  const app = buildClientApp(context, options);
  for (const routes of OPERATOR_ROUTES) app.register(routes, context);
  return app;
}

/** The part that applications call: limits, error handling, body parsing, access hooks and the clients' routes. */
export function buildClientApp(context: ServerContext, options: AppOptions): FastifyInstance {
  const { access, log } = context;
  const { requests, allowedHosts, clientTimeoutMs } = options;
  const replyWithError = errorReplier(log);
  const app = fastify({
    bodyLimit: MAX_REQUEST_BYTES,
    requestTimeout: clientTimeoutMs,
    http: {
      headersTimeout: Math.ceil(clientTimeoutMs / 6),
      connectionsCheckingInterval: Math.ceil(clientTimeoutMs / 60),
    },
    // Connections can be closed by force, because the server has already waited for open requests by then.
    forceCloseConnections: true,
    return503OnClosing: false,
    clientErrorHandler: replyOnSocket,
    frameworkErrors: replyWithError,
    rewriteUrl: ({ url }) => withoutAzurePrefix(url!),
  });
  dropStalledReaders(app.server, clientTimeoutMs);

  for (const property of ["client", "admin", "rawBody", "errorCode"]) app.decorateRequest(property);
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(replyWithError).setNotFoundHandler(notFound);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<Buffer>("application/json", { parseAs: "buffer" }, (request, bytes, done) => {
    let body: unknown;
    try {
      body = parseJsonBody(request, bytes);
    } catch (error) {
      return done(error as Error);
    }
    done(null, body);
  });

  app.addHook("onRequest", requests.hook(context));
  if (access.loopback) app.addHook("onRequest", ownOriginOnly(allowedHosts));

  app.register(async (clients) => {
    clients
      .addHook("onRequest", access.clientsOnly)
      .addHook("preValidation", refuseIfBusy)
      .addHook("preValidation", deploymentAsModel);
    for (const routes of CLIENT_ROUTES) clients.register(routes, context);
  });
  return app;
}
