// This example searches for QUESTION, and prints the relevant passages of the first result. Usage: go run ./examples/go
// QUESTION
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

func main() {
	if err := printAnswer(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		apiErr := api.AsError(err)
		fmt.Fprintln(os.Stderr, apiErr.Message, apiErr.Hint)
		os.Exit(1)
	}
}

func printAnswer(ctx context.Context, question string) error {
	daemon := client.Client{Name: "example"} // starts the webagentd on PATH if no daemon runs
	defer daemon.Close()
	searchReply, err := daemon.Search(ctx, api.SearchRequest{Query: question, Count: 1})
	if err != nil {
		return err
	}
	if len(searchReply.Results) == 0 {
		return errors.New("no results")
	}
	page, err := daemon.Fetch(ctx, api.FetchRequest{URL: searchReply.Results[0].URL, View: api.View{Query: question}})
	if err != nil {
		return err
	}
	fmt.Printf("%s\n%s\n\n%s\n", page.Title, page.URL, page.Content)
	return nil
}
