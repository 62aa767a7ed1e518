// The module of a checkout, for `replace`, and of the archive that ./pack builds.
//
// go.mod must stay a symbolic link to this file. Go ignores links when it fetches from git, and so
// takes this folder as part of the repository's module, which has libtare's sources. A plain go.mod
// would make it fetch this folder alone.
//
// prombridge uses the client_golang that the program requires. Requiring it here would make every
// other program fetch it.
module tare.example/tare.git/bindings/go

go 1.19
