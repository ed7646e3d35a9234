package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/internal/broker/server"
	"github.com/gridbroker/gridbroker/internal/cli"
	"github.com/spf13/cobra"
)

const preface = `# Reference

This page is generated from the code: edit that, then run ` + "`go test ./cmd/internal/manual -update`" + `.
[Commands](commands.md) explains settings and exit codes. The keys of files are in [Applications](applications.md) and [Grids](grids.md).
`

func reference() (string, error) {
	var page strings.Builder
	root := cli.Commands()
	fmt.Fprintf(&page, "%s\n## Flags of every command\n\n```\n%s```\n", preface, root.PersistentFlags().FlagUsages())
	for _, command := range root.Commands() {
		describe(&page, command)
	}
	err := listRoutes(&page)
	return page.String(), err
}

func describe(page *strings.Builder, command *cobra.Command) {
	if !command.IsAvailableCommand() {
		return
	}
	if !command.HasSubCommands() || command.HasAvailableLocalFlags() || command.Use != command.Name() {
		usage := strings.TrimSuffix(command.UseLine(), " [flags]")
		fmt.Fprintf(page, "\n## %s\n\n%s.\n\n```\n%s\n%s```\n", command.CommandPath(), command.Short, usage, command.LocalFlags().FlagUsages())
	}
	for _, below := range command.Commands() {
		describe(page, below)
	}
}

func listRoutes(page *strings.Builder) error {
	answer := httptest.NewRecorder()
	server.New(server.Options{}).ServeHTTP(answer, httptest.NewRequest("GET", "/openapi.json", nil))
	var document struct {
		Paths map[string]map[string]struct{ Summary string }
	}
	if err := json.NewDecoder(answer.Body).Decode(&document); err != nil {
		return err
	}
	page.WriteString("\n## HTTP API\n\nA broker describes each route in full at `/openapi.json`.\n\n| Route | What it does |\n|---|---|\n")
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(document.Paths[path])) {
			fmt.Fprintf(page, "| `%s %s` | %s |\n", strings.ToUpper(method), path, document.Paths[path][method].Summary)
		}
	}
	return nil
}
