//! The closed vocabularies of an entry.

use backchannel_schema::vocabulary;

vocabulary! { Position { Open = "open", Close = "close", Mid = "mid" } }
vocabulary! { Delta { Up = "up", Down = "down", Steady = "steady" } }
vocabulary! { Stem { Flow = "flow", Spark = "spark", Drag = "drag", Fog = "fog", Strain = "strain", Still = "still" } }
vocabulary! { Effort { Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh", Max = "max" } }
vocabulary! { Outcome { Hit = "hit", Miss = "miss", Void = "void" } }
vocabulary! { Silence { Empty = "empty", Unlooked = "unlooked", Held = "held", Depth = "depth" } }

vocabulary! {
    Modality {
        Deliverable = "deliverable", Draft = "draft", Sketch = "sketch", Option = "option", Aside = "aside",
        Question = "question",
    }
}

vocabulary! {
    /// How a claim is known.
    Confidence {
        Verified = "verified", Recalled = "recalled", Inferred = "inferred", Guessed = "guessed", Predicted = "predicted",
    }
}

vocabulary! {
    DivergenceKind {
        Unverified = "unverified", Assumed = "assumed", Misread = "misread", Overstated = "overstated", Stale = "stale",
        Faded = "faded",
    }
}

vocabulary! {
    AnchorKind { File = "file", Prompt = "prompt", Reply = "reply", Checklist = "checklist", Entry = "entry" }
}

vocabulary! {
    /// How an entry reached the ledger.
    Door {
        Tool = "tool",
        /// The Stop hook found it in a reply.
        Reply = "reply",
        Import = "import",
    }
}
