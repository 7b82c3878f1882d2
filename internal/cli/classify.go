package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"voxroom/classifier"
	"voxroom/config"
	"voxroom/ingest"
	"voxroom/internal/job/read"
	"voxroom/internal/volume"
)

type classifiedSeries struct {
	Source string `json:"source"`
	classifier.Result
	Model  string `json:"model"`
	Series string `json:"series,omitempty"` // DICOM's UID, which tells apart the series of one folder
}

func newClassify() *cobra.Command {
	var asJSON bool
	var modelsDir string
	cmd := &cobra.Command{
		Use:   "classify PATH...",
		Short: "Name the type of each series under the paths, and the model that it gets",
		Long: "Names the type of each series under the paths from its voxels, and the model that would analyse it.\n" +
			"The type is \"other\" for 2D images, for what is no patient's scan, and wherever the classifier is unsure.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			models, err := config.LoadModels(modelsDir)
			if err != nil {
				return err
			}
			rows := []classifiedSeries{}
			problems, err := read.Reader{}.Walk(cmd.Context(), paths, func(s read.Series) error {
				v, closeVolume, err := volume.Open(s.Volumes[s.Representative].Base)
				if err != nil {
					return err
				}
				result := classifier.BuiltIn().Classify(v)
				rows = append(rows, classifiedSeries{s.Source, result, models.ForType(result.Type).Name, s.Entries[0].Identity.SeriesUID})
				return closeVolume()
			})
			if err != nil {
				return err
			}
			printProblems(cmd, problems)
			err = printResult(cmd, asJSON, rows, func(table io.Writer) {
				fmt.Fprintln(table, "TYPE\tCONFIDENCE\tMODEL\tSOURCE")
				for _, row := range rows {
					fmt.Fprintf(table, "%s\t%.2f\t%s\t%q\n", row.Type, row.Confidence, row.Model, row.Source)
				}
			})
			return errors.Join(err, read.Failed(problems))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().StringVar(&modelsDir, "models", "", "`folder` of model files, to use with the built-in ones")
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
