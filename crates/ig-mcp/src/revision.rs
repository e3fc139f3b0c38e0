/// A revision of MCP. Later ones compare as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Revision {
    /// The first. Over HTTP it has a transport of its own, HTTP+SSE.
    V2024_11_05,
    /// The first with Streamable HTTP.
    V2025_03_26,
    /// Adds structured results and elicitation.
    V2025_06_18,
    /// The last with a handshake.
    V2025_11_25,
    /// The first with no handshake and no sessions.
    V2026_07_28,
}

/// The two families of revisions. A peer that knows only one cannot talk to the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(clippy::exhaustive_enums, reason = "an adapter must handle every era")]
pub enum Era {
    /// Up to 2025-11-25: a handshake opens a session, in which a server may send requests.
    #[default]
    Legacy,
    /// From 2026-07-28: each request stands alone, and a server asks for input in a result.
    Modern,
}

impl Revision {
    /// The revision of the modern era.
    pub const MODERN: Self = Self::V2026_07_28;

    /// The latest revision of the legacy era.
    pub const LATEST_LEGACY: Self = Self::V2025_11_25;

    /// The revisions that clients are served in, the latest first.
    pub const SERVED: [Self; 5] = [
        Self::V2026_07_28,
        Self::V2025_11_25,
        Self::V2025_06_18,
        Self::V2025_03_26,
        Self::V2024_11_05,
    ];

    /// The revision with this date, if it is known.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::SERVED.into_iter().find(|revision| revision.name() == name)
    }

    /// The revision with this date, if it is a legacy one that clients are served in.
    pub fn served_legacy(name: &[u8]) -> Option<Self> {
        let mut legacy = Self::SERVED.into_iter().filter(|revision| revision.era() == Era::Legacy);
        legacy.find(|revision| revision.name().as_bytes() == name)
    }

    /// Its date, as messages and headers have it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::V2024_11_05 => "2024-11-05",
            Self::V2025_03_26 => "2025-03-26",
            Self::V2025_06_18 => "2025-06-18",
            Self::V2025_11_25 => "2025-11-25",
            Self::V2026_07_28 => "2026-07-28",
        }
    }

    /// The era that it belongs to.
    pub fn era(self) -> Era {
        if self > Self::LATEST_LEGACY { Era::Modern } else { Era::Legacy }
    }
}
