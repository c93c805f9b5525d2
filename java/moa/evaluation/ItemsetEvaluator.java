package moa.evaluation;

import moa.core.ObjectRepository;
import moa.options.AbstractOptionHandler;
import moa.tasks.TaskMonitor;

/** Chooses what LearnEvaluateModel measures. The measures are in {@code moa_tasks.evaluation}. */
public abstract class ItemsetEvaluator extends AbstractOptionHandler {
    private static final long serialVersionUID = 1L;

    public String name() {
        return getClass().getSimpleName();
    }

    @Override
    protected void prepareForUseImpl(TaskMonitor monitor, ObjectRepository repository) {}

    @Override
    public void getDescription(StringBuilder out, int indent) {
        out.append(name());
    }
}
