// The jobs of a Go suite of 150; suite.py writes a benchmark for each at 25 sizes. Those that
// $SLOWER names, with a comma after each, do eleven passes where the others do ten.
package suite

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"math/rand"
	"os"
	"sort"
	"strconv"
	"strings"
	"testing"
)

var sink int

var jobs = map[string]func(data []byte) int{
	"Sort": func(data []byte) int {
		own := append([]byte{}, data...)
		sort.Slice(own, func(i, j int) bool { return own[i] < own[j] })
		return int(own[0])
	},
	"Map": func(data []byte) int {
		counts := map[byte]int{}
		for _, each := range data {
			counts[each]++
		}
		return len(counts)
	},
	"Hash":   func(data []byte) int { return int(sha256.Sum256(data)[0]) },
	"Quote":  func(data []byte) int { return len(strconv.Quote(string(data))) },
	"Encode": func(data []byte) int { return len(base64.StdEncoding.EncodeToString(data)) },
	"Fields": func(data []byte) int { return len(bytes.Fields(data)) },
}

func repeat(b *testing.B, kind string, size int) {
	data := make([]byte, size)
	rand.New(rand.NewSource(1)).Read(data)
	job, passes := jobs[kind], 10
	if strings.Contains(os.Getenv("SLOWER"), b.Name()+",") {
		passes++
	}
	b.ResetTimer()
	for i := 0; i < b.N*passes; i++ {
		sink += job(data)
	}
}
