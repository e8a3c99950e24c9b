import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.Set;
import weka.classifiers.Classifier;
import weka.classifiers.rules.JRip;
import weka.core.AdditionalMeasureProducer;
import weka.core.Instances;

/**
 * Serves one fit a line, so that the JVM stays warm between folds.
 * In: a learner's class name, an ARFF file, its test rows and a seed, separated by tabs.
 * Out: accuracy, rules, conditions (NaN but for JRip) and seconds to fit.
 */
public class WekaPeer {
    static Instances load(String path) throws Exception {
        try (FileReader file = new FileReader(path)) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
            if (rows.attribute("Instance_name") != null) rows.deleteAttributeAt(rows.attribute("Instance_name").index());
            return rows;
        }
    }

    static double conditions(Classifier learner) {
        if (!(learner instanceof JRip)) return Double.NaN;
        double total = 0;
        for (Object rule : ((JRip) learner).getRuleset().toArray()) total += ((weka.classifiers.rules.Rule) rule).size();
        return total;
    }

    public static void main(String[] unused) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String request; (request = requests.readLine()) != null; ) {
            String[] parts = request.split("\t");
            Instances all = load(parts[1]), training = new Instances(all, 0), test = new Instances(all, 0);
            Set<String> testRows = Set.of(parts[2].split(","));
            for (int row = 0; row < all.numInstances(); row++)
                (testRows.contains("" + row) ? test : training).add(all.instance(row));
            Classifier learner = Classifier.forName(parts[0], null);
            if (learner instanceof JRip) ((JRip) learner).setSeed(Long.parseLong(parts[3]));
            long started = System.nanoTime();
            learner.buildClassifier(training);
            double seconds = (System.nanoTime() - started) * 1e-9, hits = 0;
            for (int row = 0; row < test.numInstances(); row++)
                hits += learner.classifyInstance(test.instance(row)) == test.instance(row).classValue() ? 1 : 0;
            double rules = ((AdditionalMeasureProducer) learner).getMeasure("measureNumRules");
            System.out.println(hits / test.numInstances() + " " + rules + " " + conditions(learner) + " " + seconds);
        }
    }
}
