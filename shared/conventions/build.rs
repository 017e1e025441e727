fn main() {
    // The macro notices a changed file, but not an added one.
    println!("cargo::rerun-if-changed=../../skills");
    println!("cargo::rerun-if-changed=../../conventions");
}
