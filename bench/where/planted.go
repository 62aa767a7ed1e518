// A small message router. plant, set at link time, names the one function that is made slower.
package main

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"
)

var plant string

type router struct {
	bounds []int
	counts map[int]int
	topics []string
	lock   sync.Mutex
	total  uint64
}

func makeMessage(buffer []byte, seed uint32) []byte {
	buffer = append(buffer[:0], "orders.europe.created."...)
	return strconv.AppendUint(buffer, uint64(seed), 10)
}

// More work.
func hashMessage(message []byte) (sum uint64) {
	passes := 2
	if plant == "hashMessage" {
		passes = 4
	}
	for ; passes > 0; passes-- {
		for _, letter := range message {
			sum = (sum ^ uint64(letter)) * 1099511628211
		}
	}
	return sum
}

// A worse algorithm.
func (r *router) partition(key int) int {
	if plant != "partition" {
		return sort.SearchInts(r.bounds, key)
	}
	index := 0
	for index < len(r.bounds) && r.bounds[index] < key {
		index++
	}
	return index
}

// Allocations.
func (r *router) noteTopic(message []byte, number int) {
	if number%64 == 0 || (plant == "noteTopic" && number%3 == 0) {
		r.topics = strings.Split(string(message), ".")
	}
}

// A sleep.
func (r *router) flush() {
	if plant == "flush" {
		time.Sleep(2 * time.Millisecond)
	}
	r.counts = map[int]int{}
}

// A lock that is held for too long.
func (r *router) replay(state uint64, done *sync.WaitGroup) {
	defer done.Done()
	if plant == "replay" {
		r.lock.Lock()
	}
	for i := 0; i < 9000000; i++ {
		state ^= state << 13
		state ^= state >> 7
		state ^= state << 17
	}
	if plant != "replay" {
		r.lock.Lock()
	}
	r.total += state
	r.lock.Unlock()
}

func main() {
	r := &router{counts: map[int]int{}}
	for i := 0; i < 512; i++ {
		r.bounds = append(r.bounds, i<<15)
	}
	var message []byte
	seed := uint32(1)
	for i := 0; i < 300000; i++ {
		seed = seed*1664525 + 1013904223
		message = makeMessage(message, seed)
		r.total += hashMessage(message)
		r.counts[r.partition(int(seed>>8))]++
		r.noteTopic(message, i)
		if i%30000 == 0 {
			r.flush()
		}
	}
	var done sync.WaitGroup
	for i := uint64(1); i <= 2; i++ {
		done.Add(1)
		go r.replay(i, &done)
	}
	done.Wait()
	fmt.Println(r.total)
}
