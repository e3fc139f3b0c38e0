//! BERT and its token-classification head.

use std::collections::BTreeMap;

use candle_core::{D, DType, Device, Module, Tensor};
use candle_nn::{Linear, VarBuilder};
use candle_transformers::models::bert::{BertModel, Config};
use ig_privacy_traits::{DetectorError, EntityType};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::NerError;
use super::files::ModelSource;
use super::labels::{Labels, Tag};
use super::vocabulary::Vocabulary;

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";

/// The most pieces in a window. BERT takes 510, but these models learn from single sentences: in
/// long windows they miss more names, and attention costs more.
pub(super) const WINDOW: usize = 126;

pub(super) struct TokenClassifier {
    pub(super) vocabulary: Vocabulary,
    labels: Labels,
    bert: BertModel,
    head: Linear,
}

/// The part of the configuration that any architecture has.
#[derive(Deserialize)]
struct TaskConfig {
    model_type: Option<String>,
    #[serde(default)]
    id2label: BTreeMap<usize, String>,
}

impl TokenClassifier {
    /// The weights come last, so that a model of the wrong kind is refused before the long download.
    pub(super) fn load(
        source: &ModelSource,
        types: &BTreeMap<String, EntityType>,
    ) -> Result<Self, NerError> {
        let json = source.require(CONFIG)?;
        let task: TaskConfig = parse(&json)?;
        // The first BERT models name no type.
        if let Some(other) = task.model_type.filter(|name| name != "bert") {
            return Err(NerError::NotBert(other));
        }
        let names: Vec<_> = task.id2label.into_values().collect();
        let labels = Labels::new(&names, types)?;
        let config = runnable(parse(&json)?)?;
        let vocabulary = Vocabulary::load(source, config.vocab_size)?;
        let (bert, head) = layers(source.require(WEIGHTS)?, &config, names.len())
            .map_err(|error| NerError::unusable(WEIGHTS, error))?;
        Ok(Self { vocabulary, labels, bert, head })
    }

    /// The tag of each piece in a window.
    pub(super) fn tag(
        &self,
        window: impl Iterator<Item = u32>,
    ) -> Result<Vec<Option<Tag>>, DetectorError> {
        // Every token id is known to be in range, so an error can mention tensor shapes but not the
        // text.
        let rows = self
            .probabilities(&self.vocabulary.framed(window))
            .map_err(|error| DetectorError::new(format!("the NER model failed: {error}")))?;
        if rows.iter().flatten().any(|probability| probability.is_nan()) {
            return Err(DetectorError::new("the NER model's weights give no numbers"));
        }
        let unframed = rows.iter().skip(1).take(rows.len().saturating_sub(2));
        Ok(unframed.map(|row| self.labels.tag(row)).collect())
    }

    fn probabilities(&self, pieces: &[u32]) -> candle_core::Result<Vec<Vec<f32>>> {
        let pieces = Tensor::new(pieces, &Device::Cpu)?.unsqueeze(0)?;
        let hidden = self.bert.forward(&pieces, &pieces.zeros_like()?, None)?.squeeze(0)?;
        candle_nn::ops::softmax(&self.head.forward(&hidden)?, D::Minus1)?.to_vec2()
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, NerError> {
    serde_json::from_slice(json).map_err(|error| NerError::unusable(CONFIG, error))
}

fn runnable(config: Config) -> Result<Config, NerError> {
    let reason = if config.num_attention_heads == 0 {
        "it has no attention heads" // candle would divide by their number.
    } else if config.max_position_embeddings < WINDOW + 2 {
        "max_position_embeddings is too small for a window"
    } else {
        return Ok(config);
    };
    Err(NerError::unusable(CONFIG, reason))
}

fn layers(
    weights: Vec<u8>,
    config: &Config,
    labels: usize,
) -> candle_core::Result<(BertModel, Linear)> {
    let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
    let head = candle_nn::linear(config.hidden_size, labels, weights.pp("classifier"))?;
    Ok((BertModel::load(weights.pp("bert"), config)?, head))
}
