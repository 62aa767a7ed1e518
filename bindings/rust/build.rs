//! Compiles libtare, whose sources `libtare/` links to, on the systems that it supports.
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn find_sources(folder: &Path, found: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| {
        panic!("{folder:?}: {error}; tare must be checked out with its symbolic links")
    });
    for path in entries.map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            find_sources(&path, found);
        } else if path.extension() == Some("c".as_ref()) {
            found.push(path);
        }
    }
}

fn run(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| {
        panic!(
            "can't run {:?}: {error}; tare needs a C compiler and binutils",
            command.get_program()
        )
    });
    assert!(done.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8_lossy(&done.stdout).trim().to_owned()
}

fn main() {
    println!("cargo:rerun-if-changed=libtare");
    println!("cargo:rerun-if-env-changed=OBJCOPY");
    if setting("CARGO_CFG_TARGET_OS") != "linux"
        || !["x86_64", "aarch64"].contains(&&*setting("CARGO_CFG_TARGET_ARCH"))
        || setting("CARGO_CFG_TARGET_POINTER_WIDTH") != "64"
        || !setting("CARGO_FEATURE_OFF").is_empty()
    {
        println!("cargo:rustc-env=TARE_SWITCHED_OFF=1");
        return;
    }

    let compiler = cc::Build::new()
        .includes(["libtare/include", "libtare/lib"])
        .define("_GNU_SOURCE", None)
        .flag("-std=gnu11")
        .flag("-fvisibility=hidden")
        .flag("-fno-lto")
        .warnings(false)
        .get_compiler();
    let mut sources = Vec::new();
    find_sources(Path::new("libtare/lib"), &mut sources);
    sources.sort();
    let out = PathBuf::from(setting("OUT_DIR"));
    let object = |number: usize| out.join(format!("{number}.o"));
    let jobs = setting("NUM_JOBS").parse().unwrap_or(1);
    thread::scope(|scope| {
        for job in 0..jobs {
            let (compiler, sources, object) = (&compiler, &sources, &object);
            scope.spawn(move || {
                for (number, source) in sources.iter().enumerate().skip(job).step_by(jobs) {
                    run(compiler.to_command().arg("-c").arg(source).arg("-o").arg(object(number)));
                }
            });
        }
    });

    // One object with its hidden symbols made local: no internal name can then collide with
    // another C library's, and the linker keeps the constructors.
    let whole = out.join("tare.o");
    let objects = (0..sources.len()).map(object);
    run(compiler.to_command().args(["-r", "-nostdlib", "-o"]).arg(&whole).args(objects));
    let objcopy = env::var("OBJCOPY")
        .unwrap_or_else(|_| run(compiler.to_command().arg("-print-prog-name=objcopy")));
    run(Command::new(objcopy).arg("--localize-hidden").arg(&whole));
    cc::Build::new().object(whole).compile("tare");
}
