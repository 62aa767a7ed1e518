// A crawler's stage ledger. It fetches a made-up site, indexes it, and prints what each step cost,
// with no measuring code of its own. An argument names a file for the ledger's JSON.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"

	tare "tare.example/tare.git/bindings/go"
)

const pageCount, workers = 2000, 4

var (
	fetched  = tare.NewCounterVec("pages_total", "Pages fetched.", []string{"host"})
	fetching = tare.NewTimer("fetch", "The time to fetch one page.")
)

func download(number int) string {
	defer fetching.Begin().End()
	var page strings.Builder
	for i := 0; i < 500; i++ {
		fmt.Fprintf(&page, "word%d ", number*i%9973)
	}
	fetched.With("site" + strconv.Itoa(number%3)).Inc()
	return page.String()
}

func fetch(ctx context.Context) []string {
	_, stage := tare.BeginStage(ctx, "fetch")
	defer stage.End(pageCount)
	stage.Watch(fetching)
	pages := make([]string, pageCount)
	var group sync.WaitGroup
	for worker := 0; worker < workers; worker++ {
		group.Add(1)
		go func(first int) {
			defer group.Done()
			for number := first; number < pageCount; number += workers {
				pages[number] = download(number)
			}
		}(worker)
	}
	group.Wait()
	return pages
}

func index(ctx context.Context, pages []string) map[string][]int {
	_, stage := tare.BeginStage(ctx, "index")
	defer stage.End(uint64(len(pages)))
	postings := map[string][]int{}
	for number, page := range pages {
		for _, word := range strings.Fields(page) {
			postings[word] = append(postings[word], number)
		}
	}
	return postings
}

func main() {
	if err := tare.Check(); err != nil {
		log.Print(err)
	}
	ledger, err := tare.NewLedger(tare.Provenance{Profile: "2k"})
	if err != nil {
		log.Fatal(err)
	}

	ctx, crawl := tare.BeginStage(context.Background(), "crawl")
	postings := index(ctx, fetch(ctx))
	crawl.Note(fmt.Sprint(len(postings), " words"))
	crawl.End(pageCount)

	ledger.WriteText(os.Stdout)
	if len(os.Args) > 1 {
		file, err := os.Create(os.Args[1])
		if err == nil {
			defer file.Close()
			err = ledger.WriteJSON(file)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
