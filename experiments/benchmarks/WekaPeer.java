import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import weka.classifiers.Classifier;
import weka.classifiers.rules.JRip;
import weka.core.AdditionalMeasureProducer;
import weka.core.Instances;

/**
 * Serves one fit a line, so that the JVM stays warm between folds.
 * In: a learner's class name, a training ARFF and a test ARFF, separated by tabs.
 * Out: accuracy, rules, conditions (NaN but for JRip) and seconds to fit.
 */
public class WekaPeer {
    static Instances load(String path) throws Exception {
        try (FileReader file = new FileReader(path)) {
            Instances rows = new Instances(file);
            rows.setClassIndex(rows.numAttributes() - 1);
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
            Instances training = load(parts[1]), test = load(parts[2]);
            Classifier learner = Classifier.forName(parts[0], null);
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
