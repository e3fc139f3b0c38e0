//! Restores placeholders in a call's arguments, if the tool has a grant for the values or they came
//! from its server.

use std::collections::{BTreeSet, HashSet};

use ig_mcp::{Arguments, RawObject};
use ig_privacy::{
    Error, JsonText, Occurrence, PolicyConfig, RestoreOptions, Secrets, Session, Withheld,
};
use ig_privacy::{Recipient, World};

use super::call::Call;
use super::restore_refusal::{blob_refusal, refusal, withheld_blob_refusal};
use super::returning;
use crate::caller::Caller;
use crate::privacy::{self, BlobRestorer, Redactor};
use crate::request_state::Allowance;
use crate::trace::Trace;
use crate::upstream::ToolServer;
use crate::{
    controls::Controls,
    verdict::{Denial, Part},
};

/// The arguments as the tool will get them. They must reach no log, denial or record.
pub(crate) struct Restored<'a> {
    sent: &'a Arguments<'a>,
    /// `None` if the arguments hold no placeholder that was restored.
    with_values: Option<Arguments<'static>>,
    input_responses: Option<RawObject<'a>>,
    /// The placeholders in the arguments as they were sent.
    occurrences: Vec<Occurrence>,
    /// `None` if privacy is off.
    session: Option<Session>,
}

/// Restores what a caller sends, and keeps the restored values out of the log.
pub(crate) struct Restorer<'a> {
    pub(super) redactor: &'a Redactor,
    pub(super) json_depth: usize,
}

impl Restored<'_> {
    pub(crate) fn arguments(&self) -> &Arguments<'_> {
        self.with_values.as_ref().unwrap_or(self.sent)
    }

    pub(crate) fn input_responses(&self) -> Option<&RawObject<'_>> {
        self.input_responses.as_ref()
    }

    pub(super) fn occurrences(&self) -> &[Occurrence] {
        &self.occurrences
    }

    /// The types of the values that were put back, for the audit.
    pub(super) fn types(&self, call: &Call<'_>) -> Vec<String> {
        let (Some(with_values), Some(session)) = (&self.with_values, &self.session) else {
            return Vec::new();
        };
        let mut passed = HashSet::new();
        if call.rule.pass_placeholders == Some(true) {
            let left = session.occurrences(&JsonText(with_values.text())).unwrap_or_default();
            passed.extend(left.iter().map(Occurrence::placeholder));
        }
        let sent = self.occurrences.iter().map(Occurrence::placeholder);
        let types: BTreeSet<_> =
            sent.filter(|it| !passed.contains(it)).map(|it| it.entity()).collect();
        types.iter().map(ToString::to_string).collect()
    }

    pub(super) fn holds_values(&self) -> bool {
        self.with_values.is_some()
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }
}

impl Restorer<'_> {
    pub(super) async fn arguments<'a>(
        &self,
        call: &Call<'a>,
        trace: &mut Trace<'_>,
    ) -> Result<Restored<'a>, Denial> {
        let opened =
            open_session(call.controls, call.caller, call.server, Some(call.request.name))?;
        let protects = opened.as_ref().is_some_and(|opened| opened.protects);
        let mut session = opened.map(|opened| opened.session);
        // A tool must not run if its result would be withheld.
        if let Some(session) = &session {
            session.load().await.map_err(|error| refusal(call, error))?;
        }
        let grants_alone = Allowance::default();
        let sent = call.request.arguments;
        let mut with_values = None;
        // With privacy off, text from this server that looks like a placeholder was never reserved.
        // It is plain text unless it names a stored value.
        let is_plain_text = !protects && !names_a_value(session.as_ref(), sent.text()).await;
        if sent.as_raw().is_some() && !is_plain_text {
            with_values = self.restore(call, &mut session, sent.text(), &grants_alone).await?;
        }
        let mut occurrences = Vec::new();
        if let Some(session) = &mut session {
            if with_values.is_some() || call.rule.pass_placeholders == Some(true) {
                let decoded = privacy::with_blobs_decoded(sent.text());
                let found =
                    session.occurrences(&JsonText(decoded.as_deref().unwrap_or(sent.text())));
                occurrences = found.map_err(|error| refusal(call, error))?;
                trace.event.origins = returning::describe(&occurrences);
            }
            if let Some(server) = call.server {
                let source = returning::source(call.controls, server, call.request.name);
                let arguments = with_values.as_ref().unwrap_or(sent);
                *session = session.with_source(source.answering(arguments.text()));
            }
        }
        let mut input_responses = None;
        if let Some(answers) = call.request.input_responses {
            let allowance = call.progress().map_or(&grants_alone, |progress| &progress.allowance);
            let restored = self.answer(call, &mut session, answers.borrowed(), allowance);
            input_responses = Some(Box::pin(restored).await?);
        }
        // Where privacy is off, a reply is still protected if it could echo a restored value.
        let sent_answers = call.request.input_responses.map(RawObject::text);
        let has_answered_values = input_responses.as_ref().map(RawObject::text) != sent_answers;
        let session = session.filter(|_| protects || with_values.is_some() || has_answered_values);
        Ok(Restored { sent, with_values, input_responses, occurrences, session })
    }

    /// Restores what a client answers to a server's questions.
    pub(crate) async fn answer<'a>(
        &self,
        call: &Call<'_>,
        session: &mut Option<Session>,
        sent: RawObject<'a>,
        allowance: &Allowance,
    ) -> Result<RawObject<'a>, Denial> {
        let restored = self.restore(call, session, sent.text(), allowance).await?;
        let answer = restored.map_or(sent, |restored| restored.as_object().into_owned());
        if let Some(session) = session
            && let Some(source) = session.source()
        {
            *session = session.with_source(source.clone().answering(answer.text()));
        }
        Ok(answer)
    }

    /// Restores `sent`, or returns `None` if it is unchanged. Afterwards `session` also detects the
    /// restored values in replies.
    async fn restore(
        &self,
        call: &Call<'_>,
        session: &mut Option<Session>,
        sent: &str,
        allowance: &Allowance,
    ) -> Result<Option<Arguments<'static>>, Denial> {
        let passes = call.rule.pass_placeholders == Some(true);
        if !passes && privacy::has_withheld_blob(sent) {
            return Err(withheld_blob_refusal());
        }
        let Some(session) = session else {
            // Secrets are blocked even with privacy off, and a tool must not overwrite one with the
            // blocked marker.
            if !passes
                && (sent.contains(Secrets::MARKER) || privacy::has_encoded_secret_marker(sent))
            {
                return Err(refusal(call, Error::Blocked));
            }
            return Ok(None);
        };
        // Most calls hold no placeholder. Every placeholder has a `_`, which only a `\u` escape
        // could hide.
        if !sent.contains('_') && !sent.contains("\\u") && !privacy::has_encoded_markers(sent) {
            return Ok(None);
        }
        let grants = if allowance.is_guess {
            RestoreOptions::default().recipient(Recipient::new("", World::Open))
        } else {
            granted(call).recipient(returning::recipient(call))
        };
        let withheld = if passes { Withheld::Keep } else { Withheld::Refuse };
        let options = grants.also(&allowance.shown).withheld(withheld);
        let restored = session.restore_latest(&JsonText(sent), &options).await;
        let mut restored = restored.map_err(|error| refusal(call, error))?;
        // This comes second, since a placeholder may have stood for a part of the base64 itself.
        if privacy::has_encoded_markers(&restored) {
            let grants = if allowance.is_guess { RestoreOptions::default() } else { granted(call) };
            let blobs = BlobRestorer {
                blocking: self.redactor.blocking(),
                session,
                options: &options,
                grants: grants.withheld(Withheld::Keep),
            };
            let with_blobs = Box::pin(blobs.restore(&restored)).await;
            restored = with_blobs.map_err(|error| blob_refusal(call, error))?.unwrap_or(restored);
        }
        if restored == sent {
            return Ok(None);
        }
        *session = self.watching_for_echoes(call, session, sent)?;
        // A restored key may duplicate another key of the same object.
        let restored = Arguments::parse(restored, self.json_depth);
        restored.map(Some).map_err(|_| refusal(call, Error::KeysCollide))
    }

    /// The tool may repeat a value in its reply or its log, in a form that a whole-word search misses.
    fn watching_for_echoes(
        &self,
        call: &Call<'_>,
        session: &Session,
        sent: &str,
    ) -> Result<Session, Denial> {
        let decoded = privacy::with_blobs_decoded(sent);
        let echoes = session.echoes_of(&JsonText(decoded.as_deref().unwrap_or(sent)));
        let echoes = echoes.map_err(|error| refusal(call, error))?;
        self.redactor.watch_for(echoes.clone());
        let strict =
            call.controls.privacy.as_ref().map(|it| it.overrides.for_echoes(session.policy()));
        let policy = strict
            .as_ref()
            .unwrap_or(session.policy())
            .layered(PolicyConfig::new().detector(echoes));
        Ok(session.with_policy(&policy.map_err(|cause| Denial::outage(Part::Vault, cause))?))
    }
}

/// The caller's privacy session, for what `server` sends outside any call. `None` if that is not
/// protected.
pub(crate) fn privacy_session(
    controls: &Controls,
    caller: &Caller<'_>,
    server: &ToolServer,
) -> Result<Option<Session>, Denial> {
    let opened = open_session(controls, caller, Some(server), None)?;
    let source = || returning::source(controls, server, &server.naming.outer("*"));
    Ok(opened.filter(|opened| opened.protects).map(|opened| opened.session.with_source(source())))
}

struct Opened {
    session: Session,
    /// Whether privacy is on for this server or tool, and not only for others.
    protects: bool,
}

/// The caller's privacy session, with a server's or a tool's policy. `None` if privacy is off
/// everywhere.
fn open_session(
    controls: &Controls,
    caller: &Caller<'_>,
    server: Option<&ToolServer>,
    tool: Option<&str>,
) -> Result<Option<Opened>, Denial> {
    let Some(privacy) = &controls.privacy else { return Ok(None) };
    let outage = |cause| Denial::outage(Part::Vault, cause);
    let server = server.map_or("", |server| server.naming.server());
    // A message that belongs to no tool uses the rule `*`.
    let rules = controls.rules.matching(tool.unwrap_or_default());
    let treatment = privacy.overrides.of(server, tool, rules).map_err(outage)?;
    let session = privacy.session(caller.scope(), &treatment.policy).map_err(outage)?;
    Ok(Some(Opened { session, protects: treatment.is_on }))
}

/// Whether `json` may hold a placeholder that stands for a value, or the gateway's own marker.
async fn names_a_value(session: Option<&Session>, json: &str) -> bool {
    let Some(session) = session.filter(|_| !json.contains(Secrets::MARKER)) else { return true };
    // This also reads what another replica has issued.
    let every_value = RestoreOptions::trusted().withheld(Withheld::Redact);
    let restored = Box::pin(session.restore_latest(&JsonText(json), &every_value)).await;
    !restored.is_ok_and(|restored| restored == json)
}

pub(super) fn granted(call: &Call<'_>) -> RestoreOptions {
    RestoreOptions::allow(call.rule.grants.iter().copied())
}
