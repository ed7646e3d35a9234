package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
	"github.com/gridbroker/gridbroker/internal/cli/display"
	"github.com/gridbroker/gridbroker/internal/present/wording"
)

// reportFlags are those of the commands that report on an account's money.
type reportFlags struct {
	days  api.Days
	asCSV bool
}

func (f *reportFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(&f.days.From), "from", "", "start on this `DATE`, such as 2027-01-31, in the broker's time zone")
	cmd.Flags().StringVar((*string)(&f.days.To), "to", "", "end with this `DATE`")
	cmd.Flags().BoolVar(&f.asCSV, "csv", false, "print it for a spreadsheet")
}

func (c *cli) checkReportFlags(f reportFlags) error {
	if f.asCSV && c.settings.json {
		return usagef("give --csv or --json, not both")
	}
	return f.days.Check()
}

func (c *cli) statementCommand() *cobra.Command {
	var flags reportFlags
	var application string
	cmd := &cobra.Command{
		Use:   "statement [NAME]",
		Short: "Explain every movement of an account's money; by default, of your own",
		Example: `  gridbroker account statement lab-a
  gridbroker account statement --application 7
  gridbroker account statement lab-a --from 2027-01-01 --to 2027-01-31 --csv > lab-a.csv`,
		Args: takesAtMost(1),
		RunE: c.action(func(ctx context.Context, names []string) error { return c.statement(ctx, names, application, flags) }),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&application, "application", "", "keep only the lines of the application with this `ID`")
	return cmd
}

func (c *cli) statement(ctx context.Context, names []string, application string, flags reportFlags) error {
	if err := c.checkReportFlags(flags); err != nil {
		return err
	}
	name, err := c.namedAccount(ctx, names)
	if err != nil {
		return err
	}
	whole, err := callWithRetry(ctx, c, func(broker *client.Client) (api.StatementPage, error) {
		return broker.WholeStatement(ctx, name, client.StatementQuery{Application: application, Days: flags.days})
	})
	if err != nil {
		return err
	}
	if flags.asCSV {
		return c.answer(whole, wording.StatementCSV(whole.Entries))
	}
	return c.answer(whole, display.Statement(whole, c.now()))
}

func (c *cli) spendingCommand() *cobra.Command {
	var flags reportFlags
	var query api.SpendingQuery
	cmd := &cobra.Command{
		Use:   "spending [NAME]",
		Short: "Add up what accounts have spent, by period and site; an admin sees them all",
		Example: `  gridbroker account spending --per month
  gridbroker account spending lab-a --by-site --from 2027-01-01 --to 2027-03-31 --csv > lab-a.csv`,
		Args: takesAtMost(1),
		RunE: c.action(func(ctx context.Context, names []string) error { return c.spending(ctx, names, query, flags) }),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar((*string)(&query.Per), "per", "", "give a row for each `PERIOD`: day, week or month")
	cmd.Flags().BoolVar(&query.BySite, "by-site", false, "give a row for each site")
	cmd.Flags().StringVar((*string)(&query.Sort), "sort", string(api.ByPeriod), "sort by this `COLUMN`: period, account or credits")
	return cmd
}

func (c *cli) spending(ctx context.Context, names []string, query api.SpendingQuery, flags reportFlags) (err error) {
	query.Days = flags.days
	if err := cmp.Or(c.checkReportFlags(flags), query.Check()); err != nil {
		return err
	}
	if len(names) > 0 {
		if query.Account, err = c.namedAccount(ctx, names); err != nil {
			return err
		}
	}
	spending, err := callWithRetry(ctx, c, func(broker *client.Client) (api.Spending, error) { return broker.Spending(ctx, query) })
	if err != nil {
		return err
	}
	if flags.asCSV {
		return c.answer(spending, wording.SpendingCSV(spending))
	}
	return c.answer(spending, display.Spending(spending, query))
}
