package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// peerScript is the baseline: Trafilatura extracts each page's text, and LlamaIndex splits it and ranks the chunks by
// BM25 with stemming. It prints the best chunks for each question.
const peerScript = `
import functools, json, pathlib, sys, trafilatura
from llama_index.core import Document
from llama_index.core.node_parser import SentenceSplitter
from llama_index.retrievers.bm25 import BM25Retriever
text = functools.cache(lambda file: trafilatura.extract(pathlib.Path(file).read_bytes(), output_format="markdown", favor_recall=True) or "")
chunks = functools.cache(lambda file, size: SentenceSplitter(chunk_size=size, chunk_overlap=20)([Document(text=text(file))]))
for peerRequest in json.load(sys.stdin):
    nodes = [node for file in peerRequest["Files"] for node in chunks(file, peerRequest["Tokens"])]
    best = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=min(30, len(nodes))).retrieve(peerRequest["Question"])
    print(json.dumps("\n".join(found.text for found in best)))`

// reportPeer runs peerScript with python on sites, and prints its accuracy for each result count and chunk size.
func reportPeer(t testkit.T, python string, sites map[string]*docsites.Site) {
	type peerRequest struct {
		docsites.Question
		Files  []string
		Tokens int
		row    [3]any
	}
	var requests []peerRequest
	for _, results := range []int{10, api.MaxCount} {
		for _, tokens := range []int{128, 256, 512} {
			for _, set := range []string{"first", "second"} {
				for _, q := range docsites.LoadQuestions(t, set) {
					if !q.IsUnanswerable() {
						requests = append(requests,
							peerRequest{q, listResultFiles(t, sites[q.Set], q, results), tokens, [3]any{results, tokens, set}})
					}
				}
			}
		}
	}
	input, err := json.Marshal(requests)
	testkit.RequireNoError(t, err)
	command := exec.Command(python, "-c", peerScript)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = os.Stderr
	output, err := command.Output()
	testkit.RequireNoError(t, err)

	measure.PrintTableHeader("Trafilatura and LlamaIndex behind the same search", "results read", "tokens a chunk",
		"set", "answer in 4,000 characters", "in 2,000")
	var count, in4000, in2000 int
	for i, text := range docsites.DecodeLines[string](t, output) {
		a := requests[i]
		count++
		testkit.CountIf(&in4000, a.IsAnsweredBy(textutil.TakePrefix(text, 4000)))
		testkit.CountIf(&in2000, a.IsAnsweredBy(textutil.TakePrefix(text, 2000)))
		if i+1 == len(requests) || requests[i+1].row != a.row {
			measure.PrintRow(append(a.row[:], formatFraction(in4000, count), formatFraction(in2000, count))...)
			count, in4000, in2000 = 0, 0, 0
		}
	}
}

func listResultFiles(t testkit.T, site *docsites.Site, q docsites.Question, count int) (files []string) {
	reply, err := site.Search(context.Background(), api.SearchRequest{Query: q.Question, Count: count})
	testkit.RequireNoError(t, err)
	for _, result := range reply.Results {
		u, err := url.Parse(result.URL)
		testkit.RequireNoError(t, err)
		files = append(files, filepath.Join(site.Dir, strings.TrimPrefix(u.Path, "/"+q.Set)))
	}
	return files
}
