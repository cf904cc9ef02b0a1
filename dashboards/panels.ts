import * as common from '@grafana/grafana-foundation-sdk/common';
import * as grafana from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder as StatBuilder } from '@grafana/grafana-foundation-sdk/stat';
import { PanelBuilder as ChartBuilder } from '@grafana/grafana-foundation-sdk/timeseries';
import type { Query } from './queries.ts';

// biome-ignore lint/suspicious/noTemplateCurlyInString: Grafana fills this in.
const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
const GRID_WIDTH = 24;

export interface Panel {
  readonly title: string;
  readonly description: string;
  /** Grafana's name for the unit. */
  readonly unit: 's' | 'short' | 'cps' | 'percentunit' | 'bytes';
  readonly queries: readonly Query[];
}

export function panel(title: string, description: string, unit: Panel['unit'], queries: readonly Query[]): Panel {
  return { title, description, unit, queries };
}

export interface Section {
  readonly title: string;
  /** A stat shows the last value in the time range, so it outlasts the run. */
  readonly kind: 'stat' | 'chart';
  /** These panels share one row. */
  readonly panels: readonly Panel[];
}

function stat(): StatBuilder {
  return new StatBuilder()
    .height(4)
    .colorMode(common.BigValueColorMode.None)
    .graphMode(common.BigValueGraphMode.None)
    .noValue('not known')
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']));
}

function chart(): ChartBuilder {
  return new ChartBuilder()
    .height(8)
    .min(0)
    .fillOpacity(8)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).placement(common.LegendPlacement.Bottom))
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi));
}

function targetOf({ expr, legend }: Query, index: number): DataqueryBuilder {
  return new DataqueryBuilder()
    .refId(String.fromCharCode(65 + index))
    .expr(expr)
    .legendFormat(legend)
    .range();
}

/** The dashboard offers a choice of the runs that have a target in the Prometheus job `job`. */
export function buildDashboard(
  uid: string,
  title: string,
  job: string,
  sections: readonly Section[],
): grafana.Dashboard {
  const dashboard = new grafana.DashboardBuilder(title)
    .uid(uid)
    .tags(['grandstand'])
    .refresh('5s')
    .time({ from: 'now-5m', to: 'now' })
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .withVariable(new grafana.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'))
    .withVariable(
      new grafana.QueryVariableBuilder('run')
        .label('Run')
        .datasource(DATASOURCE)
        .query(`label_values(up{job="${job}"}, run_id)`)
        .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
        .includeAll(true)
        .allValue('.*'),
    );
  let id = 0;
  for (const { title, kind, panels } of sections) {
    dashboard.withRow(new grafana.RowBuilder(title).id(++id));
    for (const { title, description, unit, queries } of panels) {
      dashboard.withPanel(
        (kind === 'stat' ? stat() : chart())
          .id(++id)
          .title(title)
          .description(description)
          .unit(unit)
          .span(GRID_WIDTH / panels.length)
          .datasource(DATASOURCE)
          .targets(queries.map(targetOf)),
      );
    }
  }
  return dashboard.build();
}
