import java.util.Iterator;
import moa.core.FrequentItemset;
import moa.core.SemiFCI;
import moa.learners.IncMine;
import moa.streams.ZakiFileStream;

/** A Java client: java -cp "$(incmine-moa classpath)" Main.java FILE */
public class Main {
    public static void main(String[] arguments) {
        ZakiFileStream stream = new ZakiFileStream(arguments[0]);
        IncMine learner = new IncMine();
        learner.minSupportOption.setValue(0.05);
        learner.relaxationRateOption.setValue(0.5);
        learner.fixedSegmentLengthOption.setValue(1000);
        learner.windowSizeOption.setValue(20);
        learner.maxItemsetLengthOption.setValue(-1);
        learner.resetLearning();
        stream.prepareForUse();

        for (long n = 1; stream.hasMoreInstances(); n++) {
            learner.trainOnInstance(stream.nextInstance());
            if (n % 1000 == 0) {
                System.out.printf("# After %d: %d semi-FCIs, %d added, %d removed%n",
                        n, learner.getNumFCIs(), learner.getNAdded(), learner.getNRemoved());
            }
        }
        System.out.println(learner);

        Iterator<SemiFCI> semiFcis = learner.getApproximateFCIIterator();
        System.out.println("# At a support of 0.2: "
                + FrequentItemset.getFIset(semiFcis, 0.2, 1000));
    }
}
