package tare

// commit changes a bucket so that a reader sees it whole. It is in assembly because sync/atomic's
// stores are locked instructions here, and the compiler may drop the first of two plain ones.
//
//go:noescape
func commit(spare *uint64, bucket *[2]uint64, count, sum uint64)
