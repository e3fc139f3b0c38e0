// Keeps in memory what the TypeScript SDK's OAuth client asks an application to keep.

/** Each URL that the client wants opened in a browser is added to `authorizationUrls`. */
export function authProvider(redirectUri, authorizationUrls, clientMetadataUrl) {
  const kept = {};
  const keeper = (name) => (value) => void (kept[name] = value);
  return {
    redirectUrl: redirectUri,
    clientMetadataUrl,
    clientMetadata: { client_name: "TypeScript client", redirect_uris: [redirectUri] },
    clientInformation: () => kept.client,
    saveClientInformation: keeper("client"),
    tokens: () => kept.tokens,
    saveTokens: keeper("tokens"),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keeper("verifier"),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keeper("discovery"),
    redirectToAuthorization: (url) => void authorizationUrls.push(url.href),
  };
}
