fn main() {
    backchannel_hook::main();
}
