// Go fetches only the files of one module, and the package in bindings/go needs lib and include.
// So from git, the module is this whole repository; see bindings/go/checkout.mod.
module tare.example/tare.git

go 1.19
