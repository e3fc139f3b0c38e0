use serde::{Deserialize, Serialize};

/// The purpose of a crawler that identifies itself in its `User-Agent` header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CrawlerTier {
    /// It builds a search index.
    Searcher,
    /// It fetches a page because a user asked an assistant to.
    UserFetcher,
    /// It gathers content in bulk, such as to train models.
    TrainingCrawler,
}

/// The crawler names that their operators publish, in lower case, grouped by stated purpose.
const CRAWLERS: [(CrawlerTier, &[&str]); 3] = [
    (
        CrawlerTier::Searcher,
        &[
            "amzn-searchbot",
            "applebot",
            "baiduspider",
            "bingbot",
            "claude-searchbot",
            "duckduckbot",
            "google-inspectiontool",
            "googlebot",
            "meta-webindexer",
            "mojeekbot",
            "oai-searchbot",
            "perplexitybot",
            "petalbot",
            "seznambot",
            "storebot-google",
            "yahoo! slurp",
            "yandexbot",
            "yandeximages",
        ],
    ),
    (
        CrawlerTier::UserFetcher,
        &[
            "amzn-user",
            "chatgpt-user",
            "claude-user",
            "duckassistbot",
            "google-notebooklm",
            "meta-externalfetcher",
            "mistralai-user",
            "perplexity-user",
        ],
    ),
    (
        CrawlerTier::TrainingCrawler,
        &[
            "ai2bot",
            "amazonbot",
            "anthropic-ai",
            "applebot-extended",
            "bytespider",
            "ccbot",
            "claudebot",
            "cohere-training-data-crawler",
            "diffbot",
            "facebookbot",
            "google-cloudvertexbot",
            "google-extended",
            "googleother",
            "gptbot",
            "meta-externalagent",
            "omgili",
        ],
    ),
];

/// The tier of the crawler that a `User-Agent` header names, if it names one.
///
/// The longest name wins, so `Applebot-Extended` is not mistaken for `Applebot`. The header is
/// unverified, so a crawler that disguises itself is not detected.
pub fn classify_user_agent(user_agent: &str) -> Option<CrawlerTier> {
    let user_agent = user_agent.to_ascii_lowercase();
    let names =
        CRAWLERS.iter().flat_map(|(tier, names)| names.iter().map(move |name| (name, *tier)));
    let found = names.filter(|(name, _)| user_agent.contains(*name));
    found.max_by_key(|(name, _)| name.len()).map(|(_, tier)| tier)
}
