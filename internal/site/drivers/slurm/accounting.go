package slurm

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/batch"
	"github.com/gridbroker/gridbroker/market"
)

const (
	// accountingWait keeps a database that is down from holding up a description.
	accountingWait = 15 * time.Second
	// Accounts and QOS seldom change. They are read again after accountingLife, or after accountingRetry if that failed.
	accountingLife, accountingRetry = 6 * time.Hour, 10 * time.Minute
)

// accountingSettings is what slurm.conf says of the accounting database.
type accountingSettings struct {
	inUse, enforcesLimits bool
	cluster               string
}

func readAccountingSettings(config record) accountingSettings {
	enforced := words(config["AccountingStorageEnforce"])
	return accountingSettings{
		inUse: strings.HasSuffix(config["AccountingStorageType"], "slurmdbd"), cluster: config["ClusterName"],
		enforcesLimits: slices.Contains(enforced, "LIMITS") || slices.Contains(enforced, "SAFE") || slices.Contains(enforced, "ALL"),
	}
}

// accounting is what the database says of our user. The zero value knows no limit, and no usage factor.
type accounting struct {
	user         string
	associations []association
	qos          map[string]qos
	nextRead     time.Time
}

// association is the user's use of one account, on one partition or on all.
type association struct {
	account, partition string
	isDefault          bool
	// qos lists those that it may use, and defaultQOS is that of a job that names none.
	qos        []string
	defaultQOS string
	limits     limits
}

type qos struct {
	usageFactor float64
	// overPartition says that its limits come before those of the partition's QOS, and overNodes and overTime that they lift the partition's own.
	overPartition, overNodes, overTime bool
	limits                             limits
}

// limits are those of an association or a QOS. Zero is not set.
type limits struct {
	walltime    time.Duration
	nodes, jobs int
}

func readLimits(walltime, tres string, jobs ...string) (l limits) {
	l.walltime, _ = duration(walltime)
	l.nodes = count(tresAmounts(tres)["node"])
	for _, most := range jobs {
		l.jobs = batch.Least(l.jobs, count(most))
	}
	return l
}

// readAccounting refreshes the accounts when that is due. If it fails, jobs' records still show what they are billed, short of a usage factor.
func (d *Driver) readAccounting(ctx context.Context) {
	if !d.settings.accounting.inUse || time.Now().Before(d.accounting.nextRead) {
		return
	}
	d.accounting.nextRead = time.Now().Add(accountingRetry)
	// A program without cgo cannot name a user of LDAP.
	user, err := batch.RunWithin(ctx, accountingWait, "id", "-un")
	if err != nil {
		return
	}
	user = strings.TrimSpace(user)
	associations, err := sacctmgr(ctx, "DefaultAccount,Cluster,Account,Partition,QOS,DefaultQOS,MaxWall,MaxTRES,MaxSubmitJobs,GrpSubmitJobs", "user", "name="+user, "withassoc")
	if err != nil {
		return
	}
	all, err := sacctmgr(ctx, "Name,UsageFactor,Flags,MaxWall,MaxTRES,MaxSubmitJobsPerUser,MaxSubmitJobsPerAccount,GrpSubmitJobs", "qos")
	if err != nil {
		return
	}
	d.accounting = accounting{user: user, qos: map[string]qos{}, nextRead: time.Now().Add(accountingLife)}
	for _, row := range associations {
		if strings.EqualFold(row[1], d.settings.accounting.cluster) {
			d.accounting.associations = append(d.accounting.associations, readAssociation(row))
		}
	}
	for _, row := range all {
		d.accounting.qos[row[0]] = readQOS(row)
	}
}

// sacctmgr gives the rows of an entity, without any banner.
func sacctmgr(ctx context.Context, format string, entity ...string) (rows [][]string, _ error) {
	output, err := batch.RunWithin(ctx, accountingWait, slices.Concat([]string{"sacctmgr", "--noheader", "--parsable2", "show"}, entity, []string{"format=" + format})...)
	for line := range strings.Lines(output) {
		if row := strings.Split(strings.TrimSpace(line), "|"); len(row) == strings.Count(format, ",")+1 {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func readAssociation(row []string) association {
	a := association{account: row[2], partition: row[3], isDefault: row[0] == row[2], qos: strings.Split(row[4], ","), limits: readLimits(row[6], row[7], row[8:]...)}
	if a.defaultQOS = cmp.Or(row[5], "normal"); row[5] == "" && len(a.qos) == 1 && a.qos[0] != "" {
		a.defaultQOS = a.qos[0]
	}
	return a
}

func readQOS(row []string) qos {
	factor, err := strconv.ParseFloat(row[1], 64)
	if err != nil || !(factor >= 0 && factor <= market.MaxBilled) {
		factor = 1
	}
	has := func(flag string) bool { return slices.Contains(words(row[2]), flag) }
	return qos{
		usageFactor: factor, limits: readLimits(row[3], row[4], row[5:]...),
		overPartition: has("OVERPARTQOS"), overNodes: has("PARTITIONMAXNODES"), overTime: has("PARTITIONTIMELIMIT"),
	}
}

// associationOf finds that of a request's jobs. One for the partition comes before the one for all.
func (a accounting) associationOf(partition string, r request) (found association) {
	account, _ := r.value("account")
	for _, each := range a.associations {
		named := strings.EqualFold(each.account, account) || account == "" && each.isDefault
		if named && (each.partition == partition || each.partition == "" && found.account == "") {
			found = each
		}
	}
	return found
}

func (a accounting) qosOf(partition string, r request) string {
	name, _ := r.value("qos")
	return cmp.Or(strings.ToLower(name), a.associationOf(partition, r).defaultQOS)
}

func (a accounting) usageFactor(name string) float64 {
	if q, known := a.qos[name]; known {
		return q.usageFactor
	}
	return 1
}

// limit lowers a queue's limits to those of its jobs' QOS and association. Of these, the first to set a limit decides it.
func (a accounting) limit(q *queue, partition record) {
	ofJob := a.qos[a.qosOf(q.partition, q.request)]
	first, second, last := a.qos[partition["QoS"]].limits, ofJob.limits, a.associationOf(q.partition, q.request).limits
	if ofJob.overPartition {
		first, second = second, first
	}
	if ofJob.overTime && ofJob.limits.walltime > 0 {
		q.MaxWalltime = 0
	}
	if ofJob.overNodes && ofJob.limits.nodes > 0 {
		q.MaxNodes = 0
	}
	q.MaxWalltime = batch.Least(q.MaxWalltime, cmp.Or(first.walltime, second.walltime, last.walltime))
	q.MaxNodes = batch.Least(q.MaxNodes, cmp.Or(first.nodes, second.nodes, last.nodes))
	q.MaxJobs = cmp.Or(first.jobs, second.jobs, last.jobs)
}
