package moa.classifiers;

/** Gives {@link moa.learners.IncMine} its short name: MOA looks for that in this package. */
public class IncMine extends moa.learners.IncMine {
    private static final long serialVersionUID = 1L;
}
