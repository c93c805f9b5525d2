import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import moa.learners.IncMine;
import moa.streams.ZakiFileStream;

/** Trains on one thread, reads the model on another meanwhile, and prints the model. */
public class Polled {
    public static void main(String[] arguments) {
        ZakiFileStream stream = new ZakiFileStream(arguments[0]);
        IncMine learner = new IncMine();
        learner.windowSizeOption.setValue(20);
        learner.getNumFCIs();
        CompletableFuture<Void> training = CompletableFuture.runAsync(() -> {
            for (int n = 1; stream.hasMoreInstances(); n++) {
                learner.trainOnInstance(stream.nextInstance());
                if (n % 50 == 0) {
                    LockSupport.parkNanos(1000); // lets the reader in
                }
            }
        });
        for (int n = 0; !training.isDone(); n++) {
            learner.getNumFCIs();
            if (n % 20 == 0) {
                learner.copy();
                learner.toString();
            }
            LockSupport.parkNanos(1000);
        }
        training.join();
        System.out.println(learner);
    }
}
