package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/classifier"
	"voxroom/ingest"
	"voxroom/internal/job/read"
)

type classifiedSeries struct {
	Source string `json:"source"`
	classifier.Result
	Model  string `json:"model"`
	Note   string `json:"note,omitempty"`   // why a model that comes first is not used
	Series string `json:"series,omitempty"` // DICOM's UID, which tells apart the series of one folder
}

func newClassify() *cobra.Command {
	var asJSON bool
	var models choosing
	cmd := &cobra.Command{
		Use:   "classify PATH...",
		Short: "Name the type of each series under the paths, and the model that it gets",
		Long: "Names the type of each series under the paths from its voxels, and the model that would analyse it.\n" +
			"The type is \"other\" for 2D images, for what is no patient's scan, and wherever the classifier is unsure.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := models.start(); err != nil {
				return err
			}
			rows := []classifiedSeries{}
			problems, err := models.walk(cmd.Context(), read.Reader{}, paths, func(s *chosen) error {
				rows = append(rows, classifiedSeries{s.Source, s.Result, s.Model.Name, s.Note, s.Entries[0].Identity.SeriesUID})
				return nil
			})
			if err != nil {
				return err
			}
			printProblems(cmd, problems)
			err = printResult(cmd, asJSON, rows, func(table io.Writer) {
				fmt.Fprintln(table, "TYPE\tCONFIDENCE\tMODEL\tSOURCE\tNOTE")
				for _, row := range rows {
					fmt.Fprintf(table, "%s\t%.2f\t%s\t%q\t%s\n", row.Type, row.Confidence, row.Model, row.Source, row.Note)
				}
			})
			return errors.Join(err, read.Failed(problems))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	models.addFolderFlag(cmd.Flags())
	return cmd
}

// printProblems lists the files that a walk left out.
func printProblems(cmd *cobra.Command, problems []ingest.Problem) {
	for _, p := range problems {
		verdict := "skipped"
		if p.Status == ingest.Damaged {
			verdict = "damaged"
		}
		cmd.PrintErrf("%s: %q: %s\n", verdict, p.String(), p.Reason)
	}
}
