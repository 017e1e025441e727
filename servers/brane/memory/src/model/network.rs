//! Running a BERT sentence encoder with rten.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::path::Path;
use std::sync::Arc;

use backchannel_schema::{Error, Result};
use backchannel_search::vectors::{DIMENSIONS, Vector, quantise};
use rten::{RunOptions, ThreadPool, Value};
use rten_text::models::{Model as _, WordPiece};
use rten_text::normalizers::{self, BertOptions, Normalizer};
use rten_text::pre_tokenizers::{self, PreTokenizer};
use serde::Deserialize;
use thread_priority::{ThreadPriority, set_current_thread_priority};

/// What the model was trained on. A passage seldom has as many.
const MOST_TOKENS: usize = 256;

type Fallible<T> = Result<T, Box<dyn StdError>>;

/// One thread for inference.
pub struct Core(Arc<ThreadPool>);

impl Core {
    pub fn new(is_background: bool) -> Self {
        let pool = ThreadPool::with_num_threads(1);
        if is_background {
            // Where the system refuses, the work is still worth doing.
            pool.run(|| drop(set_current_thread_priority(ThreadPriority::Min)));
        }
        Self(Arc::new(pool))
    }
}

pub struct Network {
    graph: rten::Model,
    /// rten's whole `Tokenizer` can't be shared between threads, but its parts can.
    pieces: WordPiece,
}

impl Network {
    pub fn load(weights: &Path, tokenizer: &Path) -> Result<Self> {
        let pieces = vocabulary(tokenizer).map_err(|error| Error::file(tokenizer, error))?;
        // Otherwise each run packs the weights again, which for a short text is most of the work.
        let graph = rten::ModelOptions::with_all_ops().prepack_weights(true).load_file(weights);
        let graph = graph.map_err(|error| Error::file(weights, error))?;
        Ok(Self { graph, pieces: WordPiece::from_vocab(pieces, Default::default()) })
    }

    pub fn embed(&self, core: &Core, text: &str) -> Result<Vector> {
        let vector = self.tokens(text).and_then(|tokens| self.run(core, tokens));
        vector.map_err(|error| Error::Refused(format!("the model failed: {error}")))
    }

    fn tokens(&self, text: &str) -> Fallible<Vec<i32>> {
        let special = |name| self.pieces.get_token_id(name).ok_or("its vocabulary is not BERT's");
        let (text, _) = normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true }).normalize(text)?;
        // BERT takes each Han character for a word.
        let is_han = |c| ('\u{3400}'..='\u{9fff}').contains(&c);
        let text: String = text
            .chars()
            .flat_map(|c| [is_han(c).then_some(' '), Some(c), is_han(c).then_some(' ')])
            .flatten()
            .collect();
        let mut tokens = vec![special("[CLS]")?];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text)?.into_iter().filter(|word| !word.trim().is_empty())
        {
            tokens.extend(self.pieces.encode(word)?);
        }
        tokens.truncate(MOST_TOKENS - 1);
        tokens.push(special("[SEP]")?);
        Ok(tokens.into_iter().map(u32::cast_signed).collect())
    }

    /// The mean of the tokens' states.
    fn run(&self, core: &Core, tokens: Vec<i32>) -> Fallible<Vector> {
        let count = tokens.len();
        let mut inputs = Vec::new();
        for (name, data) in
            [("attention_mask", vec![1; count]), ("token_type_ids", vec![0; count]), ("input_ids", tokens)]
        {
            inputs.push((self.graph.node_id(name)?, Value::from_shape([1, count], data)?.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(core.0.clone()));
        let [states] = self.graph.run_n(inputs, [self.graph.node_id("last_hidden_state")?], Some(options))?;
        let ([_, _, width], states) = states.into_shape_vec::<f32, 3>()?;
        if width != DIMENSIONS {
            return Err(format!("its vectors have {width} dimensions, not {DIMENSIONS}").into());
        }
        let mut sum = [0.0; DIMENSIONS];
        for state in states.chunks(DIMENSIONS) {
            sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        Ok(quantise(&sum))
    }
}

fn vocabulary(path: &Path) -> Fallible<HashMap<String, u32>> {
    #[derive(Deserialize)]
    struct Tokenizer {
        model: Pieces,
    }
    #[derive(Deserialize)]
    struct Pieces {
        vocab: HashMap<String, u32>,
    }
    Ok(serde_json::from_slice::<Tokenizer>(&std::fs::read(path)?)?.model.vocab)
}
