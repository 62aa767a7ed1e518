//go:build !amd64

package tare

import "sync/atomic"

func addToCounter(s *series, amount uint64) { s.add(amount) }

// commit changes a bucket so that a reader sees it whole.
func commit(spare *uint64, bucket *[2]uint64, count, sum uint64) {
	atomic.StoreUint64(spare, sum)
	atomic.StoreUint64(&bucket[0], count|topBit)
	atomic.StoreUint64(&bucket[1], sum)
	atomic.StoreUint64(&bucket[0], count)
}
