package drivers_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/drivers/slurm"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/sites"
	"github.com/gridbroker/gridbroker/sites/agent"
	"github.com/gridbroker/gridbroker/units"
)

// billingSlurm has two nodes of 2 sockets, 8 cores, 16 threads, 64 GiB and 2 GPUs, and an accounting database.
func billingSlurm(t *testing.T, config, partition string, submitArgs ...string) substitute {
	s := substituteFor(t, sites.Slurm)
	s.Driver = open(t, site(sites.Slurm, sites.Cluster{SubmitArgs: submitArgs}))
	node := "CPUTot=16 Sockets=2 CoresPerSocket=4 RealMemory=65536 Gres=gpu:a100:2,ssd:100 State=IDLE Partitions=p"
	s.program("scontrol", fmt.Sprintf(`echo 'SelectTypeParameters = CR_CORE_MEMORY
ClusterName = here
AccountingStorageType = accounting_storage/slurmdbd
AccountingStorageEnforce = associations,limits
%s
PartitionName=p Default=YES State=UP MaxTime=1-00:00:00 %s
NodeName=n1 %s
NodeName=n2 %[3]s'`, config, partition, node))
	s.program("sacctmgr", `case "$*" in
*withassoc*) echo 'bio|elsewhere|bio||high|high||||
bio|here|bio||normal,high,long||||50|
bio|here|geo||normal,high|normal||||
bio|here|geo|p|high||04:00:00|node=1||';;
*) echo 'normal|1.000000||||||
high|2.500000||||7||
long|1.000000|PartitionTimeLimit,OverPartQOS|7-00:00:00||||
brief|9.000000||00:30:00||||';;
esac`)
	return s
}

func TestSlurmsBillIsForeseen(t *testing.T) {
	const mixed = "TRESBillingWeights=CPU=0.5,Mem=0.25G,GRES/gpu=3,GRES/gpu:a100=5,GRES/gpu:v100=99"
	one, some := units.Resources{Cores: 1}, units.Resources{Cores: 2, Memory: 20 * units.GiB, GPUs: 1}
	for _, c := range []struct {
		config, partition, args string
		use                     units.Resources
		// want is for one node, and for two.
		want [2]float64
	}{
		{use: one, want: [2]float64{2, 4}},
		{config: "SelectTypeParameters = CR_CPU_MEMORY", use: one, want: [2]float64{1, 2}},
		{config: "SelectTypeParameters = CR_SOCKET", use: units.Resources{Cores: 5}, want: [2]float64{16, 32}},
		{partition: "SelectTypeParameters=CR_SOCKET_MEMORY", use: one, want: [2]float64{8, 16}},
		{config: "SelectType = select/linear", use: one, want: [2]float64{16, 32}},
		{partition: "OverSubscribe=EXCLUSIVE", use: one, want: [2]float64{16, 32}},
		{partition: "Exclusive=NODE OverSubscribe=NO", use: one, want: [2]float64{16, 32}},
		{partition: "Exclusive=TOPO", use: one, want: [2]float64{16, 32}},
		{partition: "Exclusive=USER", args: "--exclusive=user", use: one, want: [2]float64{2, 4}},
		{partition: "TRESBillingWeights=CPU=1,GRES/gpu=10", args: "--exclusive", use: one, want: [2]float64{36, 72}},
		{partition: mixed, use: some, want: [2]float64{15, 30}},
		{config: "PriorityFlags = NO_FAIR_TREE,MAX_TRES", partition: mixed, use: some, want: [2]float64{5, 10}},
		{config: "PriorityFlags = MAX_TRES_GRES", partition: mixed, use: some, want: [2]float64{13, 26}},
		{partition: "TRESBillingWeights=CPU=0.3,Node=1", use: one, want: [2]float64{1, 3}},
		{partition: "TRESBillingWeights=Mem=1G", use: one, want: [2]float64{8, 16}},
		{config: "DefMemPerCPU = 1024", partition: "TRESBillingWeights=Mem=1G", use: one, want: [2]float64{2, 4}},
		{partition: "DefMemPerCPU=100 TRESBillingWeights=Mem=0.5", use: one, want: [2]float64{100, 200}},
		{partition: "TRESBillingWeights=CPU=1,GRES/ssd=0.5,License/sas=7", args: "--gres=ssd:10 --licenses=sas:2", use: one, want: [2]float64{21, 28}},
		{args: "--qos=high", use: one, want: [2]float64{5, 10}},
		{args: "-A geo", use: one, want: [2]float64{5, 10}},
		{partition: "QoS=brief", use: one, want: [2]float64{2, 4}},
	} {
		t.Run(c.config+c.partition+c.args, func(t *testing.T) {
			got := billingSlurm(t, c.config, c.partition, strings.Fields(c.args)...).MustDescribe()
			offer := market.Offer{NodeSize: got.NodeSize, WholeNodes: got.WholeNodes, CoreStep: got.CoreStep, Weights: got.Weights}
			use := offer.Takes(c.use, 0)
			if billed := [2]float64{offer.Billed(use, 1), offer.Billed(use, 2)}; billed != c.want {
				t.Errorf("it is billed %v, want %v; the weights are %+v", billed, c.want, got.Weights)
			}
		})
	}
}

func TestLimitsOfAccountsAreOffered(t *testing.T) {
	for _, c := range []struct {
		config, partition, args string
		walltime                time.Duration
		nodes, jobs             int
	}{
		{walltime: 24 * time.Hour, jobs: 50},
		{args: "-A geo", walltime: 4 * time.Hour, nodes: 1, jobs: 7},
		{args: "-A geo", partition: "QoS=brief", walltime: 30 * time.Minute, nodes: 1, jobs: 7},
		{args: "-q long", partition: "QoS=brief", walltime: 7 * 24 * time.Hour, jobs: 50},
		{args: "-A geo", config: "AccountingStorageEnforce = none", walltime: 24 * time.Hour},
	} {
		t.Run(c.config+c.partition+c.args, func(t *testing.T) {
			got := billingSlurm(t, c.config, c.partition, strings.Fields(c.args)...).MustDescribe()
			if got.MaxWalltime != c.walltime || got.MaxNodes != c.nodes || got.MaxJobs != c.jobs {
				t.Errorf("the limits are %s, %d nodes and %d jobs", got.MaxWalltime, got.MaxNodes, got.MaxJobs)
			}
		})
	}
}

func TestADatabaseThatIsDownStopsNothing(t *testing.T) {
	s := billingSlurm(t, "", "")
	s.program("sacctmgr", "exit 1")
	s.calls()
	s.MustDescribe()
	got := s.MustDescribe()
	if asked := slices.DeleteFunc(s.calls(), func(call string) bool { return !strings.HasPrefix(call, "sacctmgr") }); len(asked) != 1 || got.Weights.Factor != 1 {
		t.Errorf("it called %q, and has the weights %+v", asked, got.Weights)
	}
}

func TestUsageComesWithTheListingOrOnceFromSacct(t *testing.T) {
	s := billingSlurm(t, "", "")
	cluster := s.MustDescribe().Cluster
	s.program("squeue", `echo 'JOBID|NAME|STATE|NODELIST|REASON|TIME|QOS|TRES_ALLOC|
7|held|SUSPENDED|n1|None|1:05|high|cpu=4,mem=1G,node=1,billing=6|
8|waits|PENDING||Resources|0:00|high|cpu=1,billing=1|'`)
	s.program("sacct", `echo '5|old|CANCELLED by 1000|n2|None|1-00:00:01|normal|billing=2,cpu=2
6|never|CANCELLED by 1000|None assigned|None|00:00:00|normal|'`)
	var jobs []agent.Job
	for _, tag := range []string{"held", "waits", "old", "never"} {
		jobs = append(jobs, agent.Job{Tag: tag, Cluster: cluster})
	}
	const listed = "held true &{1m5s 2 15}; waits false <nil>"
	for _, want := range []string{listed + "; old false &{24h0m1s 1 2}; never false <nil>", listed} {
		statuses, err := s.List(context.Background(), jobs)
		var got []string
		for _, status := range statuses {
			got = append(got, fmt.Sprintf("%s %v %v", status.Tag, status.Suspended, status.Usage))
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestAnAllocationIsWhatTheTightestLimitLeaves(t *testing.T) {
	for partition, want := range map[string]string{
		"":                         "bio 20 map[gres/gpu:1.5]; geo 0 map[]",
		"TRESBillingWeights=CPU=2": "bio 50 map[cpu:20 gres/gpu:1.5]; geo 0 map[]",
	} {
		s := billingSlurm(t, "", "")
		s.program("scontrol", `echo 'AccountingStorageType = accounting_storage/slurmdbd
PartitionName=p `+partition+`
ClusterName=here Account=science UserName= Partition= ParentAccount=root(1) GrpTRESMins=cpu=N(5),billing=9000(6000)
ClusterName=here Account=bio UserName= Partition= ParentAccount=science(2) GrpTRESMins=cpu=N(5),billing=6000(60)
ClusterName=here Account=bio UserName=ada(1000) Partition= ParentAccount= GrpTRESMins=cpu=1200(0),billing=N(60),gres/gpu=100(10)
ClusterName=here Account=geo UserName= Partition= ParentAccount=geo(3) GrpTRESMins=billing=10(25)
QOS=normal(1) GrpTRESMins=billing=600000(0)
ClusterName = here'`)
		var got []string
		for _, account := range slurm.Accounts(context.Background()) {
			got = append(got, fmt.Sprintf("%s %v %v", account.Name, account.Allocation, account.HoursLeft))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, want %q", partition, got, want)
		}
	}
}
