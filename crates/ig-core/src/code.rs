macro_rules! error_codes {
    ($($(#[$doc:meta])* $name:ident = $code:literal, $message:literal;)*) => {
        /// The JSON-RPC error codes of the gateway protocol.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* $name,)*
        }

        impl ErrorCode {
            /// The meaning of a number on the wire, if the protocol gives it one.
            pub const fn from_code(code: i64) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The number on the wire.
            pub const fn code(self) -> i64 {
                match self {
                    $(Self::$name => $code,)*
                }
            }

            /// The usual `message` of an error with this code.
            pub const fn message(self) -> &'static str {
                match self {
                    $(Self::$name => $message,)*
                }
            }
        }
    };
}

// MCP reserves the codes -32020..=-32099, so they must not be used here.
error_codes! {
    /// The body is not one JSON object.
    Parse = -32700, "invalid JSON";
    /// The body is not a JSON-RPC request that the gateway fully understands.
    InvalidRequest = -32600, "invalid request";
    /// The method is not served.
    MethodNotFound = -32601, "method not found";
    /// The parameters do not fit the method.
    InvalidParams = -32602, "invalid params";
    /// The gateway, its store or the tool server failed.
    Internal = -32603, "internal error";
    /// The credential is not a valid JWT, or the tool needs one.
    Unauthenticated = -32001, "authentication failed";
    /// The caller lacks a scope, or it is no longer in force.
    Forbidden = -32002, "forbidden";
    /// The tool's rate limit is used up.
    RateLimited = -32003, "rate limit exceeded";
    /// The token is missing, forged, revoked, or does not allow the call.
    Capability = -32010, "capability check failed";
    /// The call does not fit the user's prompt.
    Intent = -32011, "intent check failed";
    /// The policy refused the call.
    Policy = -32012, "policy check failed";
    /// The token's budget is spent.
    Budget = -32013, "budget check failed";
    /// The cited memories do not verify.
    Provenance = -32014, "provenance check failed";
    /// The call or its result would leak personal data.
    Privacy = -32015, "request blocked by pii filter";
    /// The result does not fit the tool's output schema.
    OutputSchema = -32016, "response blocked by output schema";
    /// The call reaches into another tenant.
    TenantScope = -32017, "tenant scope violation";
    /// The gateway is shedding load from the tool server.
    UpstreamUnavailable = -32018, "upstream temporarily unavailable";
    /// The call is on hold until a person approves it.
    ApprovalPending = -32019, "approval pending";
}
