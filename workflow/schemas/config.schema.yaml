$schema: https://json-schema.org/draft/2020-12/schema
# A `description` completes the sentence "<key> must be ..." in error messages.
type: object
additionalProperties: false
properties:
  experiment: &name
    type: string
    pattern: '^\w([\w .-]{0,98}\w)?\Z'
    description: a name of up to 100 letters, digits, spaces, dots, dashes or underscores
  data: &text {type: string, minLength: 1, description: text}
  target: *text
  positive: *text
  drop: &columns {type: array, items: *text, description: a list of column names}
  group: *text
  time: *text
  sample_sizes: &sizes
    type: [array, string]
    pattern: ^auto$
    minItems: 1
    items: {type: integer, minimum: 10, description: a whole number from 10}
    description: a list of sizes, or auto
  splits: {type: integer, minimum: 1, maximum: 1000, description: a whole number from 1 to 1000}
  seeds:
    type: [integer, string]
    pattern: ^auto$
    minimum: 1
    maximum: 1000
    description: a whole number from 1 to 1000, or auto
  test_share: &fraction
    {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: between 0 and 1}
  duplicates: &duplicates {enum: [together, split]}
  smote: &smote {enum: [after_split, before_split, none]}
  calibrate: &switch {type: boolean, description: true or false}
  models: *switch
  metric: {enum: [error, balanced_error, auc, log_loss, precision, recall, f1]}
  references: &names {type: array, items: *name, description: a list of names}
  alpha: *fraction
  tolerance: &size {type: number, minimum: 0, description: a number from 0}
  datasets:
    type: array
    minItems: 1
    description: a list of at least one data set
    items:
      type: object
      additionalProperties: false
      required: [name]
      dependentRequired: {path: [target], target: [path]}
      description: a catalogue name, or a map with name, path and target
      properties:
        name: *name
        source: *name
        path: *text
        target: *text
        positive: *text
        drop: *columns
        group: *text
        time: *text
        sample_sizes: *sizes
        test_share: *fraction
        duplicates: *duplicates
        smote: *smote
  methods:
    type: array
    minItems: 1
    description: a list of at least one method
    items:
      type: object
      additionalProperties: false
      required: [name]
      description: a built-in name, or a map with name and estimator
      properties:
        name: *name
        like: *name
        estimator:
          type: string
          pattern: '^\w+(\.\w+)+\Z'
          description: a class with its module, such as sklearn.tree.DecisionTreeClassifier
        rows: {enum: [sample, equal]}
        sample_sizes: *sizes
        datasets: *names
  params:
    type: object
    description: a map from method names to their arguments
    additionalProperties: {type: object, description: a map of constructor arguments}
  studies:
    type: array
    minItems: 1
    description: a list of at least one study
    items: {enum: [comparison, ranks, claims, chain, excess_risk, bagging, copper]}
  bagging:
    type: object
    additionalProperties: false
    description: a map with grids, repeats and n_estimators
    properties:
      repeats: &several {type: integer, minimum: 2, description: a whole number from 2}
      n_estimators: *several
      grids:
        type: array
        minItems: 1
        description: a list of at least one grid
        items:
          type: object
          additionalProperties: false
          required: [n, p, c]
          description: a map of lists n, p and c, and optionally kappa and lambda
          properties:
            n: &counts {type: array, minItems: 1, items: *several, description: a list of counts}
            p: *counts
            c:
              type: array
              minItems: 1
              description: a list of fractions
              items: {type: number, exclusiveMinimum: 0, maximum: 1, description: above 0 and at most 1}
            kappa: &numbers {type: array, minItems: 1, items: *size, description: a list of numbers}
            lambda: *numbers
  copper:
    type: object
    additionalProperties: false
    description: a map with rise_threshold and folds
    properties:
      rise_threshold: *size
      folds: *several
