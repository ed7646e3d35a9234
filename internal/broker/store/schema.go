package store

import "strings"

// Table describes a table of the broker's state, alike on every database.
type Table struct {
	Name string
	// Columns has the key first.
	Columns []Column
	// Since is the Format that added it, or zero if it was always there.
	Since int
	// key is how many columns the key has.
	key int
	// updatable names the columns that a later row with the same key overwrites. If it is empty, rows never change.
	updatable []string
}

// Column holds either integers or any bytes.
type Column struct {
	Name    string
	Integer bool
	// Since is the Format that added it to the end of its table, or zero if it was always there.
	Since int
}

func added(format int, column Column) Column {
	column.Since = format
	return column
}

func integer(name string) Column { return Column{Name: name, Integer: true} }
func text(name string) Column    { return Column{Name: name} }

// Tables lists all tables, except those that hold the broker's identity and the leader.
func Tables() []Table {
	return []Table{
		gridsTable(), tokensTable(), applicationsTable(), leasesTable(),
		attemptsTable(), transfersTable(), balancesTable(), historiesTable(),
		profilesTable(), lineagesTable(), pastJobsTable(), allowancesTable(), samplesTable(), addedTasksTable(), quotasTable(),
	}
}

func recordTable(name string, key Column) Table {
	return Table{Name: name, Columns: []Column{key, text("record")}, key: 1, updatable: []string{"record"}}
}

func gridsTable() Table        { return recordTable("grids", text("id")) }
func tokensTable() Table       { return recordTable("tokens", text("id")) }
func applicationsTable() Table { return recordTable("applications", integer("id")) }
func historiesTable() Table    { return recordTable("histories", text("program")) }
func lineagesTable() Table     { return recordTable("lineages", text("id")) }
func allowancesTable() Table   { return recordTable("allowances", text("account")) }

func profilesTable() Table {
	return Table{Name: "profiles", key: 1, updatable: []string{"record", "account"}, Columns: []Column{text("program"), text("record"), added(2, text("account"))}}
}

func quotasTable() Table {
	table := recordTable("quotas", text("account"))
	table.Since = 2
	return table
}

func samplesTable() Table {
	return Table{Name: "samples", key: 4, updatable: []string{"micro_credits", "cores", "busy_cores"}, Columns: []Column{
		integer("at_s"), text("grid"), text("site"), text("cluster"), integer("micro_credits"), integer("cores"), integer("busy_cores"),
	}}
}

func pastJobsTable() Table {
	return Table{Name: "past_jobs", key: 1, updatable: []string{"site", "record"}, Columns: []Column{
		text("id"), text("account"), text("program"), text("site"), integer("submit_s"), text("record"),
	}}
}

func leasesTable() Table {
	return Table{Name: "leases", key: 1, updatable: []string{"is_open", "ended_s", "record"}, Columns: []Column{
		integer("id"), integer("application"), integer("is_open"), text("grid"), text("site"), text("cluster"), integer("ended_s"), text("record"),
	}}
}

func attemptsTable() Table {
	return Table{Name: "attempts", key: 3, Columns: []Column{
		integer("application"), integer("task"), integer("number"), integer("round"), integer("lease"), text("outcome"),
		integer("is_final"), integer("exit_code"), integer("runtime_ns"), integer("before_ns"), text("reason"), text("files"), text("result"),
		added(2, integer("cpu_ns")), added(2, integer("memory_bytes")), added(2, integer("memory_is_bound")), added(2, text("saved")),
	}}
}

func addedTasksTable() Table {
	return Table{Name: "added_tasks", Since: 2, key: 2, Columns: []Column{integer("application"), integer("task"), text("batch"), text("record")}}
}

func transfersTable() Table {
	return Table{Name: "transfers", key: 1, Columns: []Column{
		integer("id"), integer("at_ns"), text("kind"), text("debited"), text("credited"), integer("micro_credits"), integer("lease"),
	}}
}

func balancesTable() Table {
	return Table{Name: "balances", key: 1, updatable: []string{"micro_credits"}, Columns: []Column{
		text("account"), integer("micro_credits"),
	}}
}

func columnList(columns []Column) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return strings.Join(names, ", ")
}
