mod draw;
mod tool;

const A_TO_B: &str = "┌───┐   ┌───┐\n│ a ├──►│ b │\n└───┘   └───┘";
