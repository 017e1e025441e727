//! Sequence diagrams.

use backchannel_diagrams::{Arrow, Diagram, Error, Page};
use insta::assert_snapshot;

use crate::dice::Dice;
use crate::tracer::squash;
use crate::{draw, draw_within};

#[test]
fn blocks_notes_activations_and_self_messages_all_show() {
    assert_snapshot!(draw(
        "sequenceDiagram
        title Paying
        autonumber
        actor U as Shopper
        box Our side
        participant S as Shop
        participant B as Bank
        end
        U->>+S: buy
        loop until paid
            S->>B: charge
            alt declined
                B--xS: 402
                S->>S: wait a while
            else accepted
                B-->>S: receipt
            end
        end
        par
            S-)U: mail
        and ledger
            Note right of S: kept for<br>seven years
        end
        opt first order
            Note over U,S: welcome
        end
        S-->>-U: done"
    ));
}

#[test]
fn a_dozen_participants_fit() {
    let names =
        "Browser,CDN,API Gateway,AuthenticationService,Orders,Inventory,Payments,Kafka,Notifier,Mail,DB,Audit log";
    let names: Vec<_> = names.split(',').collect();
    let messages = [(0, 2, "POST /api/v1/orders {items, address}"), (2, 3, "validate"), (11, 0, "seen")];
    let messages = messages.map(|(from, to, label)| Arrow { from: names[from], to: names[to], label });
    assert_snapshot!(Diagram::sequence(&names, &messages).unwrap().draw(Page::default()).unwrap());
}

/// Each arrow between two lifelines, by their numbers, with the text between it and the arrow before.
fn read_messages(drawing: &str) -> Vec<(usize, usize, String)> {
    let picture = drawing.split("\n\n").next().unwrap();
    let columns = |line: &str, glyphs: &[char]| -> Vec<usize> {
        line.match_indices(glyphs).map(|(at, _)| backchannel_text::width(&line[..at])).collect()
    };
    let lifelines = columns(picture.lines().last().unwrap(), &['│']);
    let actor = |column: usize| lifelines.iter().position(|&lifeline| lifeline == column).unwrap();
    let (mut messages, mut label) = (Vec::new(), String::new());
    for line in picture[picture.rfind('┘').unwrap()..].lines().skip(1) {
        let ends = [('├', '►', 1), ('┤', '◄', -1)].into_iter().find_map(|(tail, head, step)| {
            Some((actor(*columns(line, &[tail]).first()?), actor(columns(line, &[head])[0].wrapping_add_signed(step))))
        });
        match ends {
            Some((from, to)) => messages.push((from, to, std::mem::take(&mut label))),
            None => label += &squash(&line.replace('│', "")),
        }
    }
    messages
}

#[test]
fn random_sequences_read_back_exactly() {
    for seed in 0..200 {
        let mut dice = Dice(seed);
        let actors = 2 + dice.below(13);
        let mut source = "sequenceDiagram\n".to_owned();
        (0..actors).for_each(|actor| source += &format!("participant p{actor} as P{actor}{}\n", dice.words(2)));
        let mut expected = Vec::new();
        for _ in 0..dice.below(8) {
            let from = dice.below(actors);
            let (to, label) = ((from + 1 + dice.below(actors - 1)) % actors, dice.words(8));
            source += &format!("p{from}{}p{to}: m{label}\n", dice.pick(&["->>", "-->>"]));
            expected.push((from, to, squash(&format!("m{}", label.replace("<br>", "")))));
        }
        let drawing = draw(&source);
        assert_eq!(read_messages(&drawing), expected, "{source}\n{drawing}");
    }
}

#[test]
fn no_text_is_lost_at_any_width() {
    for seed in 0..300 {
        let mut dice = Dice(seed);
        let (actors, mut depth) = (1 + dice.below(7), 0);
        let (mut source, mut texts) = ("sequenceDiagram\np0->>p0: x\n".to_owned(), String::new());
        for _ in 0..dice.below(10) {
            let ([a, b], text) = ([0; 2].map(|_| dice.below(actors)), dice.words(6));
            let start = match dice.below(7) {
                0 => format!("Note left of p{a}:"),
                1 => format!("Note right of p{a}:"),
                2 => format!("Note over p{a},p{b}:"),
                3 => "loop".to_owned(),
                _ => format!("p{a}->>p{b}:"),
            };
            depth += usize::from(start == "loop");
            source += &format!("{start} t{text}\n");
            texts += &squash(&text.replace("<br>", ""));
        }
        source += &"end\n".repeat(depth);
        let width = dice.pick(&[20, 40, 78]);
        match draw_within(&source, width) {
            Ok(drawing) => {
                let mut shown = drawing.chars();
                assert!(texts.chars().all(|c| shown.any(|shown| shown == c)), "{source}\n{drawing}");
            }
            Err(error) => assert!(width < 78 && matches!(error, Error::Illegible { .. }), "{error}\n{source}"),
        }
    }
}
