package results

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// Broker is the part of a client that a fetch needs.
type Broker interface {
	Receipt(ctx context.Context, id string) (api.Receipt, error)
	Tasks(ctx context.Context, id string, pick api.TaskQuery) (api.TaskPage, error)
	Download(ctx context.Context, id, checksum string) (io.ReadCloser, error)
}

// fetch is one pass over the tasks of an application.
type fetch struct {
	*writer
	broker Broker
	status api.Status
	// onlyNew leaves alone the results that the folder has had before, so that one which the user has deleted stays so.
	onlyNew bool
	copier  Copier
	records *records
	aside   aside
	digests Digests
	reading []*readingStage
	// lastWrite is when the latest file of a task was written.
	lastWrite time.Time
	// lost collects the files that are damaged or missing at the broker.
	lost IncompleteError
}

// Fetch claims folder and brings it up to date with an application, in
// whatever state that is. It returns the receipt that it wrote, and an
// *IncompleteError if it has written all but some files that are damaged or gone.
func Fetch(ctx context.Context, broker Broker, id, folder string) (api.Receipt, error) {
	return (&fetch{broker: broker}).into(ctx, id, folder)
}

// FetchNew is Fetch for only the results that the folder has never had.
func FetchNew(ctx context.Context, broker Broker, id, folder string) (api.Receipt, error) {
	return (&fetch{broker: broker, onlyNew: true}).into(ctx, id, folder)
}

func (f *fetch) into(ctx context.Context, id, folder string) (api.Receipt, error) {
	receipt, err := f.broker.Receipt(ctx, id)
	if err != nil {
		return receipt, err
	}
	if f.writer, err = lockAndClaim(ctx, folder, receipt.Status); err != nil {
		return receipt, err
	}
	defer f.close()
	f.status, f.aside, f.digests = receipt.Status, aside{root: f.root}, Digests{}
	if f.records, err = f.openRecords(); err == nil {
		err = f.writeAll(ctx, receipt)
		receipt.Aside = f.aside.close(f.records.all)
	}
	// An edit that came any sooner could leave a file's stamp as it is.
	time.Sleep(checksum.ClockStep - time.Since(f.lastWrite))
	if err != nil {
		return receipt, fmt.Errorf("fetching the results into %s: %w", folder, err)
	}
	return receipt, f.lost.Err()
}

func (f *fetch) writeAll(ctx context.Context, receipt api.Receipt) error {
	if err := f.setUnrecordedAside(); err != nil {
		return err
	}
	if f.marker.TakenOver {
		if err := f.clearUnusedPlaces(); err != nil {
			return err
		}
	}
	damage := checkDefinition(ctx, f.broker, f.status.ID)
	if damage != nil && api.Damage(damage) == nil {
		return damage
	}
	f.lost.Add(csvFile, damage)
	tables := drafts{}
	err := tables.write(f, csvFile, func(csv io.Writer) error {
		return tables.write(f, jsonlFile, func(jsonl io.Writer) error {
			return writeRows(ctx, f.broker, f.status, csv, jsonl, func(page api.TaskPage) error { return f.deliverPage(ctx, page) })
		})
	})
	if err != nil {
		return err
	}
	if _, err := f.root.Lstat(csvFile); damage != nil && err == nil && !f.marker.TakenOver {
		// The broker has lost the tasks' parameters. Keep the old tables, which have them.
		clear(tables)
	}
	if err := tables.write(f, receiptFile, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(receipt)
	}); err != nil {
		return err
	}
	if err := f.saveReaders(); err != nil {
		return err
	}
	if err := f.aside.countResults(f.records.all); err != nil {
		return err
	}
	return f.replaceTables(tables)
}

// drafts has the new tables and the new receipt, by the names that they will have.
type drafts map[string]draft

type draft struct{ path, checksum string }

func (d drafts) write(f *fetch, name string, write func(io.Writer) error) error {
	hash := checksum.New()
	path, err := writeDraft(f.root, 0o666, func(w io.Writer) error { return write(io.MultiWriter(w, hash)) })
	d[name] = draft{path, hash.Checksum()}
	return err
}

// replaceTables puts the drafts in place, and ends the fetch. An old table is kept if it describes results that went
// aside, or if it is not known to be as it was written.
func (f *fetch) replaceTables(tables drafts) error {
	written := map[string]string{}
	maps.Copy(written, f.marker.Tables)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		old, err := f.checksumOfTable(name)
		// A folder that is not from before there were records had no table when it was claimed, so a task in place may have written this one.
		recorded := written[name] != "" || f.marker.Folder != "" && f.aside.report.Results == 0
		switch {
		case err != nil:
			err = unlessAbsent(err)
		case old != written[name] && recorded && old != tables[name].checksum:
			err = f.aside.keepYours(name)
		case old != written[name], f.aside.report.Results > 0:
			err = f.aside.keep(name, name)
		}
		if err == nil {
			err = f.root.Rename(tables[name].path, name)
		}
		if err != nil {
			return err
		}
		written[name] = tables[name].checksum
	}
	f.marker.Tables, f.marker.TakenOver, f.marker.Fetched = written, false, new(progressOf(f.status))
	return f.saveMarker()
}

func (f *fetch) checksumOfTable(name string) (string, error) {
	file, err := f.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum, _, err := checksum.Read(file)
	return sum, err
}
