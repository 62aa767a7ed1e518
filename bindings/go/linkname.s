// An assembly file lets cell.go declare functions that have no body.
